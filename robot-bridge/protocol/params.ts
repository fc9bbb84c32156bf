import { z } from "zod";

/** The absolute folder that relative paths start from and that holds `.etude/`. */
export const project = z.string();

export const PolicyParams = z.object({
  project,
  policy: z.string(),
  /** Text to use in place of what is on disk, by absolute path. */
  overlay: z.record(z.string(), z.string()).optional(),
});

export const SceneParams = z.object({
  project,
  /** A built-in name or the path of a task file. */
  task: z.string(),
  target: z.string().optional(),
  perception: z.string().optional(),
});

/** The first debug seed if absent. */
export const seed = z.int().nonnegative().optional();

/** The events of a request that has none. */
export const none = z.never();
