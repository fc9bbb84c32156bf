import { memo, useState } from "react";
import type { Params } from "../../robot-bridge/protocol/requests";
import { Icon } from "../shared/icon";
import { useAnswer } from "../shared/trace/ask";
import { Choice, Tool } from "../shared/trace/controls";
import { useSaved } from "../shared/trace/host";
import { useKeys } from "./keys";

const WIDTH_PIXELS = 480;
const LARGE_WIDTH_PIXELS = 960;
const MOMENTS = { before: "Before", after: "After" } as const;

type When = keyof typeof MOMENTS;

/** What a camera saw before and after the call. */
export const Cameras = memo(function Cameras({
  cameras,
  step,
}: {
  cameras: string[];
  step?: number;
}) {
  /** Undefined is whichever the call looked through. */
  const [camera, setCamera] = useState<string>();
  const [isDepth, setDepth] = useSaved("depth", false);
  const [overlay, setOverlay] = useSaved("overlay", true);
  const [large, setLarge] = useState<When>();
  const choices = [undefined, ...cameras];
  useKeys(() => ({
    c: () => setCamera(choices[choices.indexOf(camera) + 1]),
    z: () => setDepth(!isDepth),
    m: () => setOverlay(!overlay),
    Escape: () => setLarge(undefined),
  }));
  const params = { step, camera, overlay, channel: isDepth ? "depth" : "color" } as const;

  return (
    <section className={`cameras ${large ? "large" : ""}`} aria-label="Cameras">
      <div className="bar">
        <Choice<string | undefined>
          label="Camera (C)"
          value={camera}
          options={choices}
          show={(name) => name ?? "Call's camera"}
          onChange={setCamera}
        />
        <span className="spacer" />
        <Tool label="Depth (Z)" pressed={isDepth} onClick={() => setDepth(!isDepth)}>
          Depth
        </Tool>
        <Tool label="Masks and paths (M)" pressed={overlay} onClick={() => setOverlay(!overlay)}>
          Masks
        </Tool>
        {large && (
          <Tool label="Close (Escape)" onClick={() => setLarge(undefined)}>
            <Icon name="cross" />
          </Tool>
        )}
      </div>
      <div className="shots">
        {cameras.length === 0 && <p className="empty muted">This run has no camera.</p>}
        {cameras.length > 0 &&
          (large ? [large] : (["before", "after"] as const)).map((when) => (
            <Shot
              key={when}
              params={{ ...params, when, width: large ? LARGE_WIDTH_PIXELS : WIDTH_PIXELS }}
              onClick={() => setLarge(large ? undefined : when)}
            />
          ))}
      </div>
    </section>
  );
});

interface ShotProps {
  params: Omit<Params<"picture">, "trace"> & { when: When };
  onClick(): void;
}

function Shot({ params, onClick }: ShotProps) {
  const { result, error, isCurrent } = useAnswer("picture", params);
  const caption = `${MOMENTS[params.when]}${result ? ` · ${result.camera}` : ""}`;
  return (
    <button className="shot" aria-busy={!isCurrent} onClick={onClick}>
      {result && <img alt={caption} src={`data:${result.mimeType};base64,${result.base64}`} />}
      {error && <p className="empty muted">{error.message}</p>}
      <span className="caption" aria-hidden>
        {caption}
      </span>
    </button>
  );
}
