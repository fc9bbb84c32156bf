import type { Program } from "../protocol/program";
import type { Task } from "../protocol/task";

/** Which world to set up. It crosses threads. */
export interface SceneJob {
  task: Task;
  seed: number;
  /** "sim" if absent. */
  target?: string;
  /** "labels" if absent. */
  perception?: string;
}

export interface EpisodeJob extends SceneJob {
  program: Program;
  /** Absolute; its folder is made if need be. */
  tracePath: string;
}

export interface LookJob extends SceneJob {
  prompt?: string;
  camera?: string;
}
