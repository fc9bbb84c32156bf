import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installedPath } from "../../robot-bridge/installation";
import { LocalBridge } from "../../robot-bridge/service/local-bridge";
import { median, timed, type Measure } from "./measure";

const WARM_UP_SEEDS = [51, 52, 53];
const SEEDS = [54, 55, 56, 57, 58, 59, 60, 61, 62];

/** Whole requests, as the editor makes them: compiling, scene, perception, physics and trace. */
export default async function measure(): Promise<Measure[]> {
  const project = mkdtempSync(join(tmpdir(), "etude-bench-"));
  const policy = installedPath("examples", "stack.ts");
  const bridge = new LocalBridge();
  const episodes = [];
  try {
    for (const seed of [...WARM_UP_SEEDS, ...SEEDS]) {
      const episode = await timed(() =>
        bridge.request("run", { project, policy, task: "stack", seed }),
      );
      const { outcome } = episode.result;
      if (outcome !== "success") throw new Error(`Seed ${seed} ended in ${outcome}.`);
      episodes.push(episode);
    }
  } finally {
    await bridge.dispose();
    rmSync(project, { recursive: true, force: true });
  }

  const warm = episodes.slice(WARM_UP_SEEDS.length);
  return [
    {
      name: "Warm stack episode against real time, one core",
      value: median(warm.map(({ result, cpuSeconds }) => result.simSeconds / cpuSeconds)),
      unit: "×",
      atLeast: 10,
    },
    {
      name: "Warm stack episode, on the clock",
      value: median(warm.map(({ wallSeconds }) => wallSeconds)),
      unit: "s",
    },
    { name: "First stack episode, on the clock", value: episodes[0].wallSeconds, unit: "s" },
  ];
}
