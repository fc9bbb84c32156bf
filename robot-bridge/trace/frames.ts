import type { Frame } from "../protocol/image";
import type { OutgoingMessage } from "./mcap-sink";
import { MESSAGE_TYPES, type FrameInfo, type RawImage } from "./messages";
import { cameraTopic, nanosecondsOf, TOPICS } from "./topics";

/** The messages that store one frame. The last one commits it: a frame cut short has none. */
export function frameMessages(id: number, frame: Frame): OutgoingMessage[] {
  const { camera, timeSeconds, intrinsics, worldFromCamera } = frame;
  const { width, height, fx, fy, cx, cy } = intrinsics;
  const nanoseconds = nanosecondsOf(timeSeconds);
  const timestamp = { seconds: Math.floor(nanoseconds / 1e9), nanos: nanoseconds % 1e9 };
  const frameId = `${camera}_camera`;
  const common = { timestamp, frame_id: frameId, width, height };
  const [x, y, z] = worldFromCamera.position;
  const [qw, qx, qy, qz] = worldFromCamera.wxyz;

  const message = <Value>(
    topic: string,
    type: OutgoingMessage["type"] & { encode(value: Value): Uint8Array },
    value: Value,
  ): OutgoingMessage => ({ topic, type, nanoseconds, sequence: id, data: type.encode(value) });

  return [
    message(cameraTopic(camera, "pose"), MESSAGE_TYPES.transform, {
      timestamp,
      parent_frame_id: "world",
      child_frame_id: frameId,
      translation: { x, y, z },
      rotation: { x: qx, y: qy, z: qz, w: qw },
    }),
    message(cameraTopic(camera, "calibration"), MESSAGE_TYPES.calibration, {
      ...common,
      distortion_model: "plumb_bob",
      D: [0, 0, 0, 0, 0],
      K: [fx, 0, cx, 0, fy, cy, 0, 0, 1],
      R: [1, 0, 0, 0, 1, 0, 0, 0, 1],
      P: [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0],
    }),
    message(cameraTopic(camera, "color"), MESSAGE_TYPES.image, {
      ...common,
      encoding: "rgb8",
      step: 3 * width,
      data: frame.rgb,
    }),
    message(cameraTopic(camera, "depth"), MESSAGE_TYPES.image, {
      ...common,
      ...encodeDepth(frame.depthMeters, width),
    }),
    message(TOPICS.frames, MESSAGE_TYPES.frame, {
      id,
      camera,
      timeSeconds,
      intrinsics,
      worldFromCamera,
    }),
  ];
}

const bytesOf = (array: Uint16Array | Float32Array) =>
  new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** Never lossy, because a replay must perceive exactly what the run did. */
function encodeDepth(meters: Float32Array, width: number) {
  const millimetres = new Uint16Array(meters.length);
  for (let pixel = 0; pixel < meters.length; pixel++) {
    millimetres[pixel] = Math.round(meters[pixel]! * 1000);
    if (Math.fround(millimetres[pixel]! / 1000) !== meters[pixel])
      return { encoding: "32FC1", step: 4 * width, data: bytesOf(meters) };
  }
  return { encoding: "16UC1", step: 2 * width, data: bytesOf(millimetres) };
}

/** Throws if the images do not fit the frame. */
export function frameFrom(info: FrameInfo, color: RawImage, depth: RawImage): Frame {
  const { id, ...frame } = info;
  const pixels = info.intrinsics.width * info.intrinsics.height;
  const holds = (image: RawImage, encoding: string, bytesPerPixel: number) =>
    image.encoding === encoding && image.data.length === pixels * bytesPerPixel;
  if (!holds(color, "rgb8", 3) || !(holds(depth, "32FC1", 4) || holds(depth, "16UC1", 2)))
    throw new Error(`the images of frame ${id} do not match its camera`);

  // The copy aligns the bytes.
  const { buffer } = new Uint8Array(depth.data);
  const depthMeters =
    depth.encoding === "32FC1"
      ? new Float32Array(buffer)
      : new Float32Array(new Uint16Array(buffer)).map((millimetres) => millimetres / 1000);
  return { ...frame, rgb: new Uint8Array(color.data), depthMeters };
}
