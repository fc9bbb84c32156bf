import type { EpisodeJob, LookJob } from "../episode/job";
import type { PolicyRuntime } from "../policy/runtime";
import type { ErrorInfo } from "../protocol/errors";
import type { Params, RunEvent } from "../protocol/requests";
import { liveJobs } from "../service/areas/live";
import { viewerJobs } from "../service/areas/viewer";
import { historyJobs } from "../service/areas/history";
import { robotsJobs } from "../service/areas/robots";
import { scenesJobs } from "../service/areas/scenes";

export interface JobOptions {
  onEvent?: (event: RunEvent) => void;
  signal?: AbortSignal;
}

let runtime: PolicyRuntime | undefined;

async function loadEngines() {
  const [{ runEpisode }, { createTypeScriptRuntime }] = await Promise.all([
    import("../episode/episode"),
    import("../policy/typescript/runtime"),
  ]);
  runtime ??= createTypeScriptRuntime();
  return { runEpisode, runtime };
}

/** What a worker thread can do. Each job imports its own code, so a thread loads only what it uses. */
export const jobs = {
  ...liveJobs,
  ...viewerJobs,
  ...historyJobs,
  ...robotsJobs,
  ...scenesJobs,

  async warm() {
    await loadEngines();
    // An empty scene, for the sake of loading MuJoCo.
    const { Physics } = await import("../targets/sim/physics");
    (await Physics.compile("<mujoco/>", 0)).dispose();
  },
  async run(job: EpisodeJob, options: JobOptions) {
    const { runEpisode, runtime } = await loadEngines();
    return runEpisode(job, { ...options, runtime });
  },
  async look(job: LookJob) {
    return (await import("../episode/look")).look(job);
  },
  async compile(params: Params<"check">) {
    return (await import("../policy/typescript/compile")).compileProgram(params);
  },
  async check(params: Params<"check">) {
    return (await import("../policy/typescript/check")).checkProgram(params);
  },
  async picture(params: Params<"picture">) {
    return (await import("../trace/picture")).tracePicture(params);
  },
};

export type JobName = keyof typeof jobs;
export type JobInput<Name extends JobName> = Parameters<(typeof jobs)[Name]>[0];
export type JobOutput<Name extends JobName> = Awaited<ReturnType<(typeof jobs)[Name]>>;

/** A thread does one job at a time, so messages need no ids. */
export type ToThread =
  { type: "start"; name: JobName; input: unknown; wantsEvents: boolean } | { type: "stop" };

export type FromThread =
  | { type: "event"; event: RunEvent }
  | { type: "result"; result: unknown }
  | { type: "error"; error: ErrorInfo };
