import { mount } from "../shared/mount";
import { TraceShell } from "../shared/trace/shell";
import { Viewer } from "./viewer";

mount(<TraceShell>{(run) => <Viewer run={run} />}</TraceShell>);
