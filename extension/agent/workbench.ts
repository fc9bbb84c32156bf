import { randomUUID } from "node:crypto";
import { basename, join, relative } from "node:path";
import { EtudeError } from "../../robot-bridge/protocol/errors";
import type { TaskSummary } from "../../robot-bridge/protocol/reports";
import type { Bridge } from "../../robot-bridge/protocol/requests";
import { plural } from "../../robot-bridge/protocol/text";
import { Draft } from "./draft";
import { confine, defaultFolder, freePath, slashed, type Files } from "./files";
import type { Toolkit } from "./tools/define";
import { VersionStore } from "./versions";

export interface WorkbenchOptions {
  project: string;
  bridge: Bridge;
  files: Files;
  target?: string;
  perception?: string;
  /** False, for ablations, leaves a run's outcome, error and logs, and withholds the rest of its trace. */
  traces?: boolean;
  /** Tools and prompt sections for this workbench alone. */
  toolkits?: readonly Toolkit[];
}

/** One task and the policy being written for it. */
export interface Job {
  task: TaskSummary;
  draft: Draft;
  /** The latest trace of each debug seed: the only traces that a tool can open. */
  traces: Map<number, string>;
}

/** What the tools work on. It knows nothing of models, so any agent can be given one. */
export class Workbench {
  readonly project: string;
  readonly bridge: Bridge;
  readonly showsTraces: boolean;
  readonly toolkits: readonly Toolkit[];
  readonly jobs: Job[] = [];
  /** The person chose the task, so the agent may not choose another. */
  pinned = false;
  rolloutsRun = 0;
  rolloutLimit = Infinity;
  private active: Job | undefined;

  constructor(private readonly options: WorkbenchOptions) {
    this.project = options.project;
    this.bridge = options.bridge;
    this.showsTraces = options.traces ?? true;
    this.toolkits = options.toolkits ?? [];
  }

  get hasJob(): boolean {
    return this.active !== undefined;
  }

  get job(): Job {
    if (this.active) return this.active;
    throw new EtudeError("BAD_INPUT", "No task is chosen.", {
      hint: "Call list_tasks, then choose_task.",
    });
  }

  /** Turns to a task. Without `policy`, it gets a new file in `policies/`. */
  async open(reference: string, policy?: string): Promise<Job> {
    const { project, bridge, files } = this.options;
    const task = await bridge.request("task", { project, task: reference });
    const known = this.jobs.findLast(
      (job) =>
        job.task.reference === task.reference && (policy ?? job.draft.path) === job.draft.path,
    );
    if (known) return (this.active = Object.assign(known, { task }));

    const stem = task.name.replace(/[^\p{L}\p{N}_-]+/gu, "-");
    const path = policy ?? (await freePath(files, await defaultFolder(project), stem));
    const id = `${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}-${randomUUID().slice(0, 4)}`;
    const versions = new VersionStore(join(project, ".etude", "versions", `${stem}-${id}`), {
      task: task.reference,
      policy: this.nameOf(path),
    });
    const draft = new Draft(path, files, versions);
    await confine(draft.folder, basename(path));
    await draft.current();
    this.active = { task, draft, traces: new Map() };
    this.jobs.push(this.active);
    return this.active;
  }

  /** What every request about a job's scene starts with. */
  sceneOf({ task }: Job) {
    const { project, target, perception } = this.options;
    return { project, task: task.reference, target, perception };
  }

  get rolloutsLeft(): number {
    return this.rolloutLimit - this.rolloutsRun;
  }

  requireRollouts(count: number): void {
    if (count <= this.rolloutsLeft) return;
    const left = plural(this.rolloutsLeft, "rollout");
    throw new EtudeError("BAD_INPUT", `The budget has ${left} left, and this takes ${count}.`);
  }

  /** Seeds that the agent may look at, run and inspect. */
  debugSeed(seed?: number): number {
    const { debug, heldout, validation } = this.job.task.seeds;
    const allowed = debug.filter((each) => !heldout.includes(each) && !validation.includes(each));
    const chosen = seed ?? allowed[0];
    if (chosen !== undefined && allowed.includes(chosen)) return chosen;
    throw new EtudeError("BAD_INPUT", `Seed ${seed} is not a debug seed.`, {
      hint: `Choose from ${seedList(allowed)}.`,
    });
  }

  /** A path as people and models are shown it. */
  nameOf(path: string): string {
    return slashed(relative(this.project, path));
  }
}

/** "51-54, 60" */
export function seedList(seeds: readonly number[]): string {
  const runs: [number, number][] = [];
  for (const seed of seeds) {
    const last = runs.at(-1);
    if (last?.[1] === seed - 1) last[1] = seed;
    else runs.push([seed, seed]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}
