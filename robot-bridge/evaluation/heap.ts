import { setFlagsFromString } from "node:v8";

/** Each full collection throws optimised code away, and the first two flags make those rarer. */
const FLAGS = [
  // V8 sizes a heap by how fast its objects grow, but counts images against that size too. This
  // holds the growth at its own maximum, fourfold.
  "--heap-growing-percent=300",
  // A robot's poses last, so V8 would make all others from the same code in its old generation.
  "--no-allocation-site-pretenuring",
  // Every core has a worker already, so helpers would only wait for one another.
  "--no-parallel-scavenge",
];

let episodes = 0;

/** Nothing is set for a single run, because a changed flag makes new threads slower to start. */
export function noteEpisode(): void {
  if (++episodes === 3) for (const flag of FLAGS) setFlagsFromString(flag);
}
