import type { EpisodePool } from "../evaluation/pool";
import { loggingHeldout } from "./heldout";

/** Where a request's episodes run: for an outside target, behind its safety layer. */
export async function poolFor(
  pool: EpisodePool,
  project: string,
  target = "sim",
): Promise<EpisodePool> {
  if (target === "sim") return pool;
  const { outsidePool } = await import("../targets/outside/pool");
  return loggingHeldout(outsidePool(pool, project, target), project);
}
