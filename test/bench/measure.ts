/** One row of `npm run bench`. Without a bound it is only reported. */
export interface Measure {
  name: string;
  value: number;
  unit: string;
  atLeast?: number;
  atMost?: number;
  /** Why there is no value. It counts as a miss. */
  notRun?: string;
}

export const median = (values: number[]) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** CPU time adds up every thread of this process: it is what the work would take on one core. */
export async function timed<T>(work: () => Promise<T>) {
  const startedMs = performance.now();
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  const wallSeconds = (performance.now() - startedMs) / 1000;
  return { result, cpuSeconds: (user + system) / 1e6, wallSeconds };
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** A count, or a smaller one in a quick run. */
export const sized = (full: number, quick: number) =>
  process.env.ETUDE_BENCH_QUICK ? quick : full;
