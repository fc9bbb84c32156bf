import { setFlagsFromString } from "node:v8";

let episodes = 0;

/**
 * V8 sizes a heap by how fast its objects grow, but counts images against that size too. A thread
 * that runs many episodes then has a full collection in nearly every one, and each throws optimised
 * code away. This holds the growth at V8's own maximum, fourfold. It is not done for a single run,
 * because a changed flag makes new threads slower to start.
 */
export function noteEpisode(): void {
  if (++episodes === 3) setFlagsFromString("--heap-growing-percent=300");
}
