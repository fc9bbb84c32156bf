import { readFileSync } from "node:fs";
import { join } from "node:path";
import { playTape, recordTape, type Tape } from "./bare-physics";
import { median, sized, sum, timed, type Measure } from "./measure";
import { StackBench } from "./stack";

/** A shared core changes its speed from second to second, so there are many. */
const ROUNDS = sized(15, 1);
const EPISODES = sized(15, 8);
const SINGLE_RUNS = sized(15, 3);

/** Episodes with scene, policy, perception, planning, physics and trace, against the physics alone. */
export default async function measure(): Promise<Measure[]> {
  await using bench = new StackBench();
  const policy = join(bench.project, bench.params.policy);
  const run = () => {
    const seed = bench.takeSeed();
    // An edit, so that it is compiled.
    const overlay = { [policy]: `${readFileSync(policy, "utf8")}// ${seed}\n` };
    return timed(() => bench.bridge.request("run", { ...bench.params, policy, overlay, seed }));
  };
  const first = await run();
  const early = await bench.evaluate(EPISODES);
  // Recorded ahead of the warm-up, or this thread's compiling and garbage would be timed too.
  const reels: Tape[][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const tapes: Tape[] = [];
    while (tapes.length < EPISODES) tapes.push(await recordTape(bench, bench.takeSeed()));
    // Once untimed, so that no compiling is counted as physics.
    for (const tape of tapes) await playTape(tape);
    reels.push(tapes);
  }
  await bench.warmUp();

  const rounds = [];
  for (const tapes of reels) {
    const { trials, cpuSeconds } = await bench.evaluateSeeds(tapes[0].seed, EPISODES);
    if (tapes.some(({ stateHash }, at) => stateHash !== trials[at].stateHash))
      throw new Error("A tape is not of the episode that was timed.");
    let bareSeconds = 0;
    for (const tape of tapes) bareSeconds += (await playTape(tape)).cpuSeconds;
    rounds.push({ cpuSeconds, bareSeconds, simSeconds: sum(trials.map((it) => it.simSeconds)) });
  }
  const singles = [];
  for (let count = 0; count < SINGLE_RUNS; count++) singles.push(await run());

  return [
    {
      name: "Stack episode against bare mj_step",
      value: median(rounds.map((it) => it.cpuSeconds / it.bareSeconds)),
      unit: "×",
      atMost: 2.5,
    },
    {
      name: "Stack episode against real time, one core",
      value: median(rounds.map((it) => it.simSeconds / it.cpuSeconds)),
      unit: "×",
      atLeast: 25,
    },
    {
      name: "Bare mj_step against real time",
      value: median(rounds.map((it) => it.simSeconds / it.bareSeconds)),
      unit: "×",
    },
    {
      name: "A single run, compiling included, against real time",
      value: median(singles.map((it) => it.result.simSeconds / it.cpuSeconds)),
      unit: "×",
    },
    {
      name: `A worker's first ${EPISODES} episodes against real time`,
      value: sum(early.trials.map((it) => it.simSeconds)) / early.cpuSeconds,
      unit: "×",
    },
    { name: "First run of a bridge, on the clock", value: first.wallSeconds, unit: "s" },
  ];
}
