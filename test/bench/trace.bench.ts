import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { seededRandom } from "../../robot-bridge/math/random";
import { Renderer } from "../../robot-bridge/render/renderer";
import { LocalBridge } from "../../robot-bridge/service/local-bridge";
import { readTrace } from "../../robot-bridge/trace/reader";
import { pandaScene } from "../robot-bridge/render/panda-scene";
import { sampleHeader, writeLongRun } from "../robot-bridge/trace/sample-run";
import { median, timed, type Measure } from "./measure";

const SEEKS = 200;

async function write(trace: string) {
  const { scene, bodyPoses } = pandaScene([]);
  const frame = new Renderer(scene).render(scene.cameras[0], bodyPoses, 0);
  await writeLongRun(trace, { ...sampleHeader({ signals: 40 }), scene }, frame);
}

/** What the viewer asks of the bridge, on a 10-minute trace with 2,000 calls and 300 frames. */
export default async function measure(): Promise<Measure[]> {
  // Written by another process, so that opening finds nothing warm.
  if (process.env.ETUDE_BENCH_TRACE) return write(process.env.ETUDE_BENCH_TRACE).then(() => []);
  const folder = mkdtempSync(join(tmpdir(), "etude-bench-"));
  const trace = join(folder, "long.mcap");
  const bridge = new LocalBridge();
  const ask = (method, params = {}): Promise<any> => bridge.request(method, { trace, ...params });
  const whole = { fromSeconds: 0, toSeconds: 600 };

  async function seek(timeSeconds: number) {
    const { call, row } = await ask("traceSeek", { to: { timeSeconds } });
    const fromSeconds = Math.floor(timeSeconds);
    return [
      await ask("traceCall", { step: call.index }),
      await ask("traceCalls", { from: row, count: 100 }),
      await ask("tracePoses", { fromSeconds, toSeconds: fromSeconds + 1, frames: 51 }),
    ];
  }

  try {
    const env = { ...process.env, ETUDE_BENCH_TRACE: trace };
    execFileSync(process.execPath, [process.argv[1]], { env, stdio: "inherit" });
    const open = await timed(async () => {
      for (const method of ["traceState", "traceInfo", "traceBodies"]) await ask(method);
      await ask("traceSpans", { ...whole, slots: 200 });
      await seek(599);
    });
    const random = seededRandom("seeks");
    const seeks = [];
    for (let count = 0; count < SEEKS; count++)
      seeks.push(await timed(async () => JSON.stringify(await seek(600 * random()))));
    const seekMs = seeks.map(({ cpuSeconds }) => 1000 * cpuSeconds).sort((a, b) => a - b);
    const plot = () => timed(() => ask("traceSignals", { ...whole, slots: 600 }));
    const [firstPlot, nextPlot] = [await plot(), await plot()];
    const read = await timed(() => readTrace(trace));
    return [
      { name: "Open a 10-minute trace, CPU", value: open.cpuSeconds, unit: "s", atMost: 1 },
      { name: "Open it, on the clock", value: open.wallSeconds, unit: "s" },
      { name: "Seek in it, CPU, median", value: median(seekMs), unit: "ms", atMost: 50 },
      {
        name: "Seek in it, CPU, 95th percentile",
        value: seekMs[0.95 * SEEKS],
        unit: "ms",
        atMost: 50,
      },
      { name: "Plot all of it, CPU, first time", value: firstPlot.cpuSeconds, unit: "s" },
      { name: "Plot all of it, CPU, again", value: nextPlot.cpuSeconds, unit: "s" },
      { name: "Read all its calls, CPU", value: read.cpuSeconds, unit: "s" },
      { name: "Its size", value: statSync(trace).size / 1e6, unit: "MB" },
    ];
  } finally {
    await bridge.dispose();
    rmSync(folder, { recursive: true, force: true });
  }
}
