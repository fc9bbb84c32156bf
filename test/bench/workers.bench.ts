import { once } from "node:events";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { playTape, recordTape, type Tape } from "./bare-physics";
import { median, sized, timed, type Measure } from "./measure";
import { StackBench } from "./stack";

const ROUNDS = sized(3, 1);
const EPISODES = sized(50, 10);

/** This file, as a thread that plays tapes. It never returns. */
function serveTapes(): Promise<never> {
  parentPort!.on("message", async (tapes: Tape[]) => {
    for (const tape of tapes) await playTape(tape);
    parentPort!.postMessage("done");
  });
  return new Promise(() => {});
}

/** The same measure of the physics alone, which shows what this machine's second core is worth. */
async function bareGain(tape: Tape): Promise<number> {
  const threads = [0, 1].map(() => new Worker(import.meta.filename));
  const play = (used: Worker[]) => {
    for (const thread of used) thread.postMessage(Array(EPISODES / used.length).fill(tape));
    return timed(() => Promise.all(used.map((thread) => once(thread, "message"))));
  };
  await play(threads);
  const [one, two] = [await play(threads.slice(1)), await play(threads)];
  await Promise.all(threads.map((thread) => thread.terminate()));
  return one.wallSeconds / two.wallSeconds;
}

/** On the clock, with warm workers. */
export default async function measure(): Promise<Measure[]> {
  if (!isMainThread) return serveTapes();
  await using bench = new StackBench();
  await bench.warmUp(2);
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const [one, two] = [await bench.evaluate(EPISODES, 1), await bench.evaluate(EPISODES, 2)];
    rounds.push({ one: EPISODES / one.wallSeconds, two: EPISODES / two.wallSeconds });
  }
  return [
    {
      name: "Two workers against one",
      value: median(rounds.map(({ one, two }) => two / one)),
      unit: "×",
      atLeast: 1.7,
    },
    {
      name: "Two threads of bare mj_step against one",
      value: await bareGain(await recordTape(bench, bench.takeSeed())),
      unit: "×",
    },
    {
      name: "Stack episodes on two workers",
      value: median(rounds.map((it) => it.two)),
      unit: "/s",
    },
  ];
}
