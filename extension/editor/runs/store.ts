import * as vscode from "vscode";
import { errorInfoOf } from "../../../robot-bridge/protocol/errors";
import type { LiveEvent } from "../../../robot-bridge/protocol/events";
import type {
  Bridge,
  Method,
  Params,
  RequestOptions,
} from "../../../robot-bridge/protocol/requests";
import { shownRunOf, type Evaluation, type Job, type Run } from "./job";
import { editorPath, sourceAt } from "./paths";

type Episode = "run" | "live" | "fork";

export interface JobChange {
  job: Job;
  type: "added" | "updated" | "ended" | "removed";
}

function applyEvent(run: Run, event: LiveEvent): void {
  if (event.type === "started") {
    run.trace = event.trace;
    run.header = event.header;
    run.program = event.header.program;
  } else if (event.type === "callStarted") {
    run.pending.push(event.call);
  } else if (event.type === "callEnded") {
    const { call } = event;
    run.pending = run.pending.filter(({ index }) => index !== call.index);
    run.calls.splice(run.calls.findLastIndex(({ index }) => index < call.index) + 1, 0, call);
  } else if (event.type === "log") {
    run.logs.push(event.log);
  } else if (event.type === "paused") {
    run.pause = event.pause;
  }
}

/**
 * This window's runs and evaluations: those under way and the latest of each policy. Features read
 * it and listen to it; they do not talk to one another.
 */
export class RunStore implements vscode.Disposable {
  #jobs: Job[] = [];
  readonly #stops = new Map<Job, AbortController>();
  readonly #changes = new vscode.EventEmitter<JobChange>();
  readonly onDidChange = this.#changes.event;

  /** Passes requests on, and records the runs and evaluations among them. */
  readonly bridge: Bridge = {
    request: (method, params, options = {}) =>
      (this.#intercept(method, params as never, options as never) as never) ??
      this.source.request(method, params, options),
  };

  constructor(private readonly source: Bridge) {}

  /** Newest first. */
  get jobs(): readonly Job[] {
    return this.#jobs;
  }

  latestOf(policy: string): Job | undefined {
    return this.#jobs.find((job) => job.policy === policy);
  }

  /** The newest job that ran a file, as its policy or as an import. */
  latestWith(path: string): Job | undefined {
    return this.#jobs.find((job) => sourceAt(job, path));
  }

  /** The same, or a newer job of that policy which has not read it, or never could. */
  latestFor(path: string): Job | undefined {
    const reader = this.latestWith(path);
    return this.#jobs.find((job) => job === reader || job.policy === path);
  }

  /** Stops the jobs of one policy, or all. */
  stop(policy?: string): void {
    for (const [job, stop] of this.#stops)
      if (policy === undefined || job.policy === policy) stop.abort();
  }

  /** Forgets the finished jobs. Their traces stay on disk. */
  clear(): void {
    this.#removeFinished(() => true);
  }

  async showTrial(evaluation: Evaluation, trace: string): Promise<void> {
    const record = await this.source.request("readTrace", { trace });
    const { project, policy, program } = evaluation;
    evaluation.sample = {
      kind: "run",
      project,
      policy,
      program,
      running: false,
      pending: [],
      trace,
      ...record,
    };
    this.#changes.fire({ job: evaluation, type: "updated" });
  }

  dispose(): void {
    this.stop();
    this.#changes.dispose();
  }

  /** Undefined for a request that makes no job. */
  #intercept(method: Method, params: never, options: never): Promise<unknown> | undefined {
    const { policy, run } = params as { policy?: string; run?: string };
    if (method === "evaluate") return this.#evaluate(params, options);
    // A live run without a policy has no lines to show.
    if (method === "run" || method === "fork" || (method === "live" && policy !== undefined))
      return this.#run(method, params, options);
    if (method === "resume") {
      for (const job of this.#jobs) {
        if (job.kind !== "run" || job.pause?.run !== run) continue;
        job.pause = undefined;
        this.#changes.fire({ job, type: "updated" });
      }
    }
    return undefined;
  }

  #run(method: Episode, params: Params<Episode>, { onEvent, signal }: RequestOptions<Episode>) {
    const { project } = params;
    // A fork without a policy runs the source in its trace, and may be the first to tell which.
    const parent = "trace" in params ? editorPath(project, params.trace) : "";
    const policy =
      params.policy === undefined
        ? this.#jobs.find((job) => shownRunOf(job)?.trace === parent)?.policy
        : editorPath(project, params.policy);
    const run: Run = {
      kind: "run",
      project,
      policy: policy ?? parent,
      running: true,
      calls: [],
      pending: [],
      logs: [],
    };
    return this.#record(run, signal, async (signal) => {
      const report = await this.source
        .request(method, params, {
          signal,
          onEvent: (event) => {
            applyEvent(run, event);
            if (policy === undefined && run.program)
              run.policy = editorPath(run.program.root, run.program.entry);
            this.#changes.fire({ job: run, type: "updated" });
            onEvent?.(event);
          },
        })
        .finally(() => Object.assign(run, { pending: [], pause: undefined }));
      run.end = report;
      return report;
    });
  }

  #evaluate(params: Params<"evaluate">, { onEvent, signal }: RequestOptions<"evaluate">) {
    const policy = editorPath(params.project, params.policy);
    const job: Evaluation = {
      kind: "evaluation",
      project: params.project,
      policy,
      running: true,
      seeds: [],
      trials: [],
    };
    return this.#record(job, signal, async (signal) => {
      const report = await this.source.request("evaluate", params, {
        signal,
        onEvent: (event) => {
          if (event.type === "trial") job.trials.push(event.trial);
          else Object.assign(job, { seeds: event.seeds, program: event.program });
          this.#changes.fire({ job, type: "updated" });
          onEvent?.(event);
        },
      });
      job.report = report;
      const worstSeed = report.failures[0]?.seeds[0];
      const sample = report.results.find(({ seed }) => seed === worstSeed) ?? report.results[0];
      // The score stands even if that trace cannot be read.
      if (sample) await this.showTrial(job, sample.trace).catch(() => {});
      return report;
    });
  }

  async #record<T>(
    job: Job,
    outer: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const stop = new AbortController();
    this.#removeFinished(({ policy }) => policy === job.policy);
    this.#jobs = [job, ...this.#jobs];
    this.#stops.set(job, stop);
    this.#changes.fire({ job, type: "added" });
    try {
      return await work(outer ? AbortSignal.any([outer, stop.signal]) : stop.signal);
    } catch (error) {
      job.problem = errorInfoOf(error);
      throw error;
    } finally {
      job.running = false;
      this.#stops.delete(job);
      this.#changes.fire({ job, type: "ended" });
      this.#removeFinished((other) => other !== this.latestOf(other.policy));
    }
  }

  #removeFinished(matches: (job: Job) => boolean): void {
    const removed = this.#jobs.filter((job) => !job.running && matches(job));
    this.#jobs = this.#jobs.filter((job) => !removed.includes(job));
    for (const job of removed) this.#changes.fire({ job, type: "removed" });
  }
}
