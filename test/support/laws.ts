// ETUDE_TEST_SEED chooses other cases, and ETUDE_TEST_RUNS multiplies their number.
import fc from "fast-check";

export const SEED = Number(process.env.ETUDE_TEST_SEED ?? 1);

export const runsOf = (runs: number) => Math.ceil(runs * Number(process.env.ETUDE_TEST_RUNS ?? 1));

/** Await it if the property is asynchronous. */
export const holds = <Inputs>(property: fc.IRawProperty<Inputs>, runs = 100) =>
  fc.assert(property, { seed: SEED, numRuns: runsOf(runs), includeErrorInReport: true });

export const samplesOf = <Value>(arbitrary: fc.Arbitrary<Value>, runs: number): Value[] =>
  fc.sample(arbitrary, { seed: SEED, numRuns: runsOf(runs) });

/** Evenly spread, unlike `fc.double`, most of whose values are tiny. The ends still come up. */
export const between = (low: number, high: number) =>
  fc.integer({ min: 0, max: 2 ** 20 }).map((step) => low + ((high - low) * step) / 2 ** 20);

/** A posture within the joints' ranges, less a share of each range at both ends. */
export const postureOf = (joints: { range: number[] }[], margin = 0.05) =>
  fc.tuple(
    ...joints.map(({ range: [low, high] }) =>
      between(low + margin * (high - low), high - margin * (high - low)),
    ),
  );
