import * as vscode from "vscode";
import type { Entry } from "../../../robot-bridge/history/catalog";
import { nameOfTrace } from "../../../robot-bridge/history/layout";
import { errorInfoOf } from "../../../robot-bridge/protocol/errors";
import type { LiveEvent } from "../../../robot-bridge/protocol/events";
import type { EvalReport, Trial } from "../../../robot-bridge/protocol/reports";
import type {
  Bridge,
  Method,
  Params,
  RequestOptions,
} from "../../../robot-bridge/protocol/requests";
import { shownRunOf, type Evaluation, type Job, type Run } from "./job";
import { editorPath, sourceAt } from "./paths";

type Episode = "run" | "live" | "fork";
type Batch = "evaluate" | "reevaluate";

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
  readonly #ownNames = new Set<string | undefined>();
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

  /** Whether this window made the stored run or evaluation of that name. */
  made(name: string): boolean {
    return this.#ownNames.has(name);
  }

  /** Makes a finished run or evaluation from disk the latest of its policy. */
  async show(entry: Entry): Promise<void> {
    const { project, summary, trace } = entry;
    if (!summary) return;
    const common = { project, policy: editorPath(project, summary.policy), running: true };
    if (entry.kind === "evaluation") {
      const { readEvaluation } = await import("../../../robot-bridge/history/catalog");
      const { report, program } = readEvaluation(entry);
      const job: Evaluation = {
        ...common,
        kind: "evaluation",
        task: summary.taskReference,
        background: false,
        program,
        seeds: report.results.map(({ seed }) => seed),
        trials: report.results,
        visits: new Map(),
      };
      await this.#record(job, undefined, async (signal) => {
        for (const trial of job.trials) if (!signal.aborted) await this.#readVisits(job, trial);
        await this.#conclude(job, report);
      });
    } else if (trace !== undefined) {
      const record = await this.source.request("readTrace", { trace });
      const { reportOf } = await import("../../../robot-bridge/protocol/reports");
      const end = record.end ?? reportOf(record, trace);
      const { program } = record.header;
      const run: Run = { ...common, ...record, kind: "run", trace, program, pending: [], end };
      await this.#record(run, undefined, async () => {});
    }
  }

  async showTrial(evaluation: Evaluation, trace: string, isChosen = true): Promise<void> {
    const record = await this.source.request("readTrace", { trace });
    const { project, policy, program } = evaluation;
    const common = { project, policy, program, running: false };
    evaluation.sample = { ...common, ...record, kind: "run", pending: [], trace };
    evaluation.isSampleChosen = isChosen;
    this.#changes.fire({ job: evaluation, type: "updated" });
  }

  dispose(): void {
    this.stop();
    this.#changes.dispose();
  }

  /** Undefined for a request that makes no job. */
  #intercept(method: Method, params: never, options: never): Promise<unknown> | undefined {
    const { policy, run, scratch } = params as { policy?: string; run?: string; scratch?: boolean };
    if (scratch) return undefined;
    if (method === "evaluate" || method === "reevaluate")
      return this.#evaluate(method, params, options);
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
            if (event.type === "started") this.#ownNames.add(nameOfTrace(project, event.trace));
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

  #evaluate(method: Batch, params: Params<Batch>, { onEvent, signal }: RequestOptions<Batch>) {
    const { project, task } = params;
    const job: Evaluation = {
      kind: "evaluation",
      project,
      policy: editorPath(project, params.policy),
      task,
      background: method === "reevaluate",
      running: true,
      seeds: [],
      trials: [],
      visits: new Map(),
    };
    return this.#record(job, signal, async (signal) => {
      const readings: Promise<void>[] = [];
      const report = await this.source.request(method, params, {
        signal,
        onEvent: (event) => {
          if (event.type === "trial") {
            job.trials.push(event.trial);
            this.#ownNames.add(nameOfTrace(project, event.trial.trace));
            readings.push(this.#readVisits(job, event.trial));
          } else Object.assign(job, { seeds: event.seeds, program: event.program });
          this.#changes.fire({ job, type: "updated" });
          onEvent?.(event);
        },
      });
      await Promise.all(readings);
      await this.#conclude(job, report);
      return report;
    });
  }

  /** A trace that cannot be read is left out of the lines' records. The score stands. */
  async #readVisits(job: Evaluation, { seed, trace }: Trial): Promise<void> {
    const visits = await this.source.request("lineVisits", { trace }).catch(() => undefined);
    if (!visits) return;
    job.visits.set(seed, visits);
    this.#changes.fire({ job, type: "updated" });
  }

  async #conclude(job: Evaluation, report: EvalReport): Promise<void> {
    job.report = report;
    const worstSeed = report.failures[0]?.seeds[0];
    const sample = report.results.find(({ seed }) => seed === worstSeed) ?? report.results[0];
    if (sample) await this.showTrial(job, sample.trace, false).catch(() => {});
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
