import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { EtudeError } from "../protocol/errors";
import { evidenceOf } from "../protocol/evidence";
import type { Picture } from "../protocol/image";
import type { Params } from "../protocol/requests";
import type { CameraMount } from "../protocol/scene";
import { plural, suggest } from "../protocol/text";
import type { CallRecord, RunRecord } from "../protocol/trace";
import { drawPicture } from "../render/picture";
import { Renderer } from "../render/renderer";
import { openTrace, type TraceReader } from "./reader";

const MAX_OPEN_TRACES = 4;
/** Pictures are drawn up to twice as wide as they are shown, which smooths their edges. */
const MAX_SUPERSAMPLED_WIDTH = 1600;

interface OpenTrace {
  /** Changes whenever the file does. */
  stamp: string | undefined;
  reader: TraceReader;
  renderer?: Renderer;
}

/** By absolute path, the least recently used first. */
const openTraces = new Map<string, OpenTrace>();
let queue: Promise<unknown> = Promise.resolve();

/** What a camera saw around a call: the frame that it stored, or else one drawn from the poses. */
export function tracePicture(params: Params<"picture">): Promise<Picture> {
  // One at a time, so that no trace is closed while another request reads it.
  const picture = queue.then(async () => pictureOf(await open(params.trace), params));
  queue = picture.catch(() => undefined);
  return picture;
}

async function pictureOf(trace: OpenTrace, params: Params<"picture">): Promise<Picture> {
  const { reader } = trace;
  const { scene } = reader.record.header;
  const { step, when = "after", channel = "color", overlay = true } = params;
  const call = step === undefined ? undefined : callAt(reader.record, step, params.trace);
  const evidence = call && overlay ? call.evidence : [];

  const sights = (call ? evidenceOf(call, "sight") : []).filter(
    ({ camera }) => params.camera === undefined || camera === params.camera,
  );
  const sight = sights.at(when === "before" ? 0 : -1);
  if (sight) {
    const frame = await reader.frame(sight.frame);
    const own = evidence.filter((item) => item.kind !== "sight" || item.frame === sight.frame);
    return drawPicture(frame, { evidence: own, channel, width: params.width });
  }

  const camera = cameraNamed(scene.cameras, params.camera, params.trace);
  const width = params.width ?? camera.intrinsics.width;
  const before = call?.startSeconds ?? 0;
  const seconds =
    when === "before" ? before : (call?.endSeconds ?? (await reader.durationSeconds()));
  const drawnWidth = Math.max(width, Math.min(2 * width, MAX_SUPERSAMPLED_WIDTH));
  const bodyPoses = await reader.bodyPosesAt(seconds);
  trace.renderer ??= new Renderer(scene);
  const frame = trace.renderer.render(widened(camera, drawnWidth), bodyPoses, seconds);
  return drawPicture(frame, { evidence, channel, width });
}

function callAt({ calls }: RunRecord, step: number, file: string): CallRecord {
  const call = calls.find(({ index }) => index === step);
  if (call) return call;
  const message = `There is no step ${step}: the trace holds ${plural(calls.length, "call")}.`;
  const hint = calls[0] && `Choose from ${calls[0].index} to ${calls.at(-1)!.index}.`;
  throw new EtudeError("BAD_INPUT", message, { file, hint, value: step });
}

function cameraNamed(cameras: CameraMount[], name: string | undefined, file: string): CameraMount {
  const camera = cameras.find((mount) => name === undefined || mount.name === name);
  if (camera) return camera;
  if (name === undefined) throw new EtudeError("BAD_INPUT", "The trace has no camera.", { file });
  const names = cameras.map((mount) => mount.name);
  throw new EtudeError("BAD_INPUT", `The trace has no camera "${name}".`, {
    file,
    hint: suggest(name, names),
    value: name,
  });
}

/** The same view with another number of pixels. */
function widened(camera: CameraMount, width: number): CameraMount {
  const { fx, fy, cx, cy, ...size } = camera.intrinsics;
  const zoom = width / size.width;
  const intrinsics = {
    width,
    height: Math.max(1, Math.round(size.height * zoom)),
    fx: fx * zoom,
    fy: fy * zoom,
    cx: (cx + 0.5) * zoom - 0.5,
    cy: (cy + 0.5) * zoom - 0.5,
  };
  return { ...camera, intrinsics };
}

async function open(file: string): Promise<OpenTrace> {
  const path = resolve(file);
  // If this fails, opening the file will say why.
  const stamp = await stat(path).then(
    ({ ino, size, mtimeMs, ctimeMs }) => [ino, size, mtimeMs, ctimeMs].join(),
    () => undefined,
  );
  let trace = openTraces.get(path);
  openTraces.delete(path);
  if (!trace || stamp === undefined || trace.stamp !== stamp) {
    await trace?.reader.close();
    trace = { stamp, reader: await openTrace(path) };
  }
  openTraces.set(path, trace);
  for (const [oldest, { reader }] of [...openTraces].slice(0, -MAX_OPEN_TRACES)) {
    openTraces.delete(oldest);
    await reader.close();
  }
  return trace;
}
