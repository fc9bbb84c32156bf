// Times writing, opening and seeking a 10-minute, 2,000-call trace with 300 rendered frames.
import { statSync } from "node:fs";
import { join } from "node:path";
import { seededRandom } from "../../../robot-bridge/math/random";
import { Renderer } from "../../../robot-bridge/render/renderer";
import { openTrace } from "../../../robot-bridge/trace/reader";
import { TraceWriter } from "../../../robot-bridge/trace/writer";
import { pandaScene } from "../render/panda-scene";
import { ROWS_PER_CALL, sampleCall, sampleEnd, sampleHeader, sampleRows } from "./sample-run";

const [mode, folder] = process.argv.slice(2);
const path = join(folder, "long.mcap");
const random = seededRandom("long run");
const times: Record<string, number[]> = {};

async function timed(name, action) {
  const start = performance.now();
  const result = await action();
  (times[name] ??= []).push(performance.now() - start);
  return result;
}

async function write() {
  const { scene, bodyPoses } = pandaScene([]);
  const frame = new Renderer(scene).render(scene.cameras[0], bodyPoses, 0);
  const header = { ...sampleHeader({ signals: 40 }), scene };
  const points = () => Array.from({ length: 30 }, () => [random(), random(), random()]);
  const writer = await timed("create", () => TraceWriter.create(path, header));
  for (let index = 0; index < 2000; index++) {
    const call = sampleCall(index);
    call.evidence.push({
      kind: "path",
      source: "sensed",
      arm: "arm",
      goal: frame.worldFromCamera,
      planned: points(),
      actual: points(),
      trackingErrorMeters: 0.001,
      peakForceNewtons: 2,
    });
    const rows = sampleRows(header, index * ROWS_PER_CALL, ROWS_PER_CALL);
    if (index % 20 < 3) await timed("writeFrame", () => writer.writeFrame(frame));
    await timed("writeSamples", () => writer.writeSamples(rows));
    await timed("writeCall", () => writer.writeCall(call));
  }
  await timed("close", () => writer.close(sampleEnd));
  console.log(`file: ${(statSync(path).size / 1e6).toFixed(0)} MB`);
}

async function read() {
  const before = process.cpuUsage();
  const reader = await timed("openTrace", () => openTrace(path));
  const { user, system } = process.cpuUsage(before);
  console.log(`openTrace: ${((user + system) / 1000).toFixed(0)} ms of CPU`);
  for (let seek = 0; seek < 500; seek++)
    await timed("bodyPosesAt", () => reader.bodyPosesAt(600 * random()));
  for (let id = 0; id < 300; id += 10) await timed("frame", () => reader.frame(id));
  await reader.close();
  console.log(`reader's peak memory: ${(process.resourceUsage().maxRSS / 1024).toFixed(0)} MB`);
}

await (mode === "write" ? write() : read());
for (const [name, list] of Object.entries(times)) {
  list.sort((a, b) => a - b);
  const [median, worst] = [list[list.length >> 1], list.at(-1)].map((ms) => ms.toFixed(2));
  console.log(`${name}: median ${median} ms, worst ${worst} ms of ${list.length}`);
}
