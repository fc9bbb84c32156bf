import { useEffect, useMemo, useState } from "react";
import type { FromHardwarePage, HardwareView } from "../../extension/protocol/hardware";
import type { OperatorPrompt } from "../../robot-bridge/protocol/areas/targets";
import { connectHost } from "../shared/host";
import { mount } from "../shared/mount";
import { SceneView } from "../shared/scene/scene-view";
import { Spinner } from "../toolkit";
import { Arming, Header, Question } from "./controls";
import { marksOf } from "./marks";
import "./hardware.css";

const host = connectHost<HardwareView, FromHardwarePage>();
const send = (message: FromHardwarePage): void => host.post(message);

/** Plays the move that waits for approval, over and over, resting a second at its end. */
function usePreviewPoses(preview: OperatorPrompt["preview"]): number[] | undefined {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    if (!preview) return;
    const stepMs = Math.max(100, (1000 * preview.seconds) / preview.bodyPoses.length);
    const loop = preview.bodyPoses.length + Math.ceil(1000 / stepMs);
    setTick(0);
    const timer = setInterval(() => setTick((last) => (last + 1) % loop), stepMs);
    return () => clearInterval(timer);
  }, [preview]);
  return preview && (preview.bodyPoses[tick] ?? preview.bodyPoses.at(-1));
}

function Hardware() {
  const [{ cell, status, state, preflight, prompt }, setView] = useState<HardwareView>({});
  useEffect(() => {
    const stop = host.listen((change) => setView((view) => ({ ...view, ...change })));
    send({ type: "ready" });
    return stop;
  }, []);
  const preview = prompt?.preview;
  const planned = usePreviewPoses(preview);
  const marks = useMemo(() => cell && marksOf(cell, preview?.toolPath), [cell, preview]);
  if (!cell || !status) return <Spinner />;

  const readings = state?.arms.map(({ name, tool, gripperWidth, force }) => (
    <p key={name}>
      {name}: tool at {tool.map((meters) => meters.toFixed(3)).join(", ")} m · width{" "}
      {gripperWidth.toFixed(3)} m{force && ` · ${Math.hypot(...force).toFixed(1)} N`}
    </p>
  ));
  return (
    <main className="hardware">
      <Header {...{ status, send }} />
      <div className="picture">
        <SceneView
          bodies={cell.bodies}
          poses={planned ?? state?.bodyPoses}
          ghost={planned !== undefined}
          marks={marks}
        >
          <div className="readings">
            {planned ? <p>Preview: the robot has not moved.</p> : readings}
          </div>
        </SceneView>
      </div>
      {prompt ? (
        <Question {...{ prompt, send }} />
      ) : (
        status.link !== "lost" && <Arming {...{ status, preflight, send }} />
      )}
    </main>
  );
}

mount(<Hardware />);
