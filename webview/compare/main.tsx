import { useEffect, useState } from "react";
import type { RowDetails, RunsPage, VersionsPage } from "../../extension/protocol/compare";
import { mount } from "../shared/mount";
import "./compare.css";
import { host } from "./host";
import { Runs } from "./runs";
import { Versions } from "./versions";

function ComparePage() {
  const [page, setPage] = useState<RunsPage | VersionsPage>();
  const [details, setDetails] = useState<RowDetails>();
  useEffect(() => {
    const stopListening = host.listen((message) =>
      message.type === "details" ? setDetails(message) : setPage(message),
    );
    host.post({ type: "ready" });
    return stopListening;
  }, []);
  if (!page) return null;
  return page.type === "runs" ? <Runs page={page} details={details} /> : <Versions page={page} />;
}

mount(<ComparePage />);
