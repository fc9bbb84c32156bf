import { loadTask } from "../tasks/load";
import type { Handler } from "./handler";
import { defaultSeed } from "./prepare";

export const look: Handler<"look"> = async ({ project, ...params }, { pool, signal }) => {
  const task = await loadTask(project, params.task);
  return pool.look({ ...params, task, seed: params.seed ?? defaultSeed(task) }, { signal });
};
