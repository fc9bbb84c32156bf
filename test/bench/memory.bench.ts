import { median, sized, type Measure } from "./measure";
import { StackBench } from "./stack";

const [EARLY, LATE] = [sized(200, 50), sized(2000, 200)];
const BATCH = 50;
const WORKERS = 2;

/**
 * The resident memory of the whole process: every thread, WebAssembly heap and buffer. It rises and
 * falls with garbage collection, so each figure is the median over the last batch. None is forced.
 */
export default async function measure(): Promise<Measure[]> {
  await using bench = new StackBench();
  const megabytes: number[] = [];
  while (megabytes.length < LATE)
    await bench.evaluate(BATCH, WORKERS, () => megabytes.push(process.memoryUsage.rss() / 1e6));
  const after = (episodes: number) => median(megabytes.slice(episodes - BATCH, episodes));
  return [
    {
      name: `Memory after ${LATE} episodes against after ${EARLY}`,
      value: after(LATE) / after(EARLY),
      unit: "×",
      atMost: 1.1,
    },
    { name: `Memory after ${LATE} episodes, two workers`, value: after(LATE), unit: "MB" },
  ];
}
