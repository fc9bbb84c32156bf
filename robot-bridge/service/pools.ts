import type { EpisodePool } from "../evaluation/pool";

/** Where a request's episodes run: for an outside target, behind its safety layer. */
export async function poolFor(
  pool: EpisodePool,
  project: string,
  target = "sim",
): Promise<EpisodePool> {
  if (target === "sim") return pool;
  return (await import("../targets/outside/pool")).outsidePool(pool, project, target);
}
