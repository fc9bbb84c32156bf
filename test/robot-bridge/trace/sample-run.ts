import { join } from "node:path";
import { seededRandom } from "../../../robot-bridge/math/random";
import { TRACE_FORMAT_VERSION } from "../../../robot-bridge/protocol/trace";
import { TraceWriter } from "../../../robot-bridge/trace/writer";

const pose = { position: [0.9, -0.1, 0.6], wxyz: [0.5, -0.5, 0.5, 0.5] };
export const ROWS_PER_CALL = 15;

export function sampleHeader({ bodies = 3, signals = 4 } = {}): any {
  return {
    formatVersion: TRACE_FORMAT_VERSION,
    startedAt: "2026-01-02T03:04:05.000Z",
    program: {
      language: "typescript",
      root: "/project",
      entry: "lift.ts",
      files: [{ path: "lift.ts", text: 'await locate("würfel 🎲");\n' }],
      hash: "abc",
    },
    task: {
      name: "lift",
      reference: "lift",
      instruction: "Lift",
      robot: "panda",
      hash: "d",
      text: "",
    },
    seed: 51,
    target: "sim",
    perception: { provider: "labels", oracle: true },
    engines: { etude: "0.1.0", mujoco: "4.1.0" },
    scene: {
      bodies: Array.from({ length: bodies }, (_, index) => ({
        name: `body ${index}`,
        kind: "object",
        shapes: [
          { geometry: { type: "box", size: [1, 1, 1] }, bodyFromShape: pose, rgb: [1, 0, 0] },
        ],
      })),
      cameras: [],
    },
    signals: Array.from({ length: signals }, (_, index) => ({
      group: "arm",
      quantity: "position",
      name: `joint${index}`,
      unit: "rad",
    })),
  };
}

/** Body b is at (time, b, 0), turned by `time` radians about z. */
export function sampleRows(header, firstRow, count) {
  const times = Array.from({ length: count }, (_, row) => (firstRow + row) / 50);
  const poseAt = (t, body) => [t, body, 0, Math.cos(t / 2), 0, 0, Math.sin(t / 2)];
  return {
    timesSeconds: new Float64Array(times),
    signals: new Float32Array(times.flatMap((t) => header.signals.map((_, i) => Math.sin(t + i)))),
    bodyPoses: new Float32Array(
      times.flatMap((t) => header.scene.bodies.flatMap((_, body) => poseAt(t, body))),
    ),
  };
}

/** Even frames have depth in whole millimetres, as a real camera's do. */
export function sampleFrame(id, width = 32, height = 24): any {
  const depthAt = (pixel) => (id % 2 ? 0.5 + pixel / 7001 : ((pixel + id) % 3000) / 1000);
  return {
    camera: id % 3 ? "scene" : "wrist",
    timeSeconds: 0.1 + id * 0.2,
    intrinsics: { width, height, fx: 30, fy: 31, cx: 15.5, cy: 11.5 },
    worldFromCamera: pose,
    rgb: new Uint8Array(3 * width * height).map((_, byte) => byte * 7 + id),
    depthMeters: new Float32Array(width * height).map((_, pixel) => depthAt(pixel)),
  };
}

export function sampleCall(index): any {
  const frame = { file: "lift.ts", line: 1, column: 7, name: "(top level)", activation: 0 };
  return {
    index,
    call: "locate",
    args: ["red cube", { within: null }],
    stack: [{ ...frame, loops: [], locals: { index } }],
    startSeconds: (index * ROWS_PER_CALL) / 50,
    endSeconds: ((index + 1) * ROWS_PER_CALL) / 50,
    status: "ok",
    summary: "red cube at 0.52, −0.08",
    wallMs: 14,
    evidence: [{ kind: "sight", source: "sensed", camera: "scene", frame: index, detections: [] }],
  };
}

export const sampleLog = (index): any => ({
  level: "log",
  text: `step ${index}`,
  file: "lift.ts",
  line: 1,
  timeSeconds: (index * ROWS_PER_CALL) / 50,
  callsBefore: index,
});

export const sampleEnd: any = { outcome: "success", simSeconds: 9, stateHash: "feed" };

/** One call, after its log line, frame and streams. */
export async function writeStep(writer, header, index) {
  await writer.writeLog(sampleLog(index));
  await writer.writeFrame(sampleFrame(index));
  await writer.writeSamples(sampleRows(header, index * ROWS_PER_CALL, ROWS_PER_CALL));
  await writer.writeCall(sampleCall(index));
}

export async function writeSampleRun(folder, calls, header = sampleHeader()) {
  const path = join(folder, "run.mcap");
  const writer = await TraceWriter.create(path, header);
  for (let index = 0; index < calls; index++) await writeStep(writer, header, index);
  await writer.close(sampleEnd);
  return path;
}

/** Ten minutes and 2,000 calls, each with a path. With `frame`, 300 copies of it too. */
export async function writeLongRun(path, header, frame?) {
  const random = seededRandom("long run");
  const points = () => Array.from({ length: 30 }, () => [random(), random(), random()]);
  const writer = await TraceWriter.create(path, header);
  for (let index = 0; index < 2000; index++) {
    const call = sampleCall(index);
    call.evidence = [
      {
        kind: "path",
        source: "sensed",
        arm: "arm",
        goal: pose,
        planned: points(),
        actual: points(),
        trackingErrorMeters: 0.001,
        peakForceNewtons: 2,
      },
    ];
    if (frame && index % 20 < 3) await writer.writeFrame(frame);
    await writer.writeSamples(sampleRows(header, index * ROWS_PER_CALL, ROWS_PER_CALL));
    await writer.writeCall(call);
  }
  await writer.close({ ...sampleEnd, simSeconds: 600 });
}
