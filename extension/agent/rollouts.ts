import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { EtudeError, isFault } from "../../robot-bridge/protocol/errors";
import type { ProgramSource, TypeProblem } from "../../robot-bridge/protocol/program";
import type { EvalReport, RunReport, Trial } from "../../robot-bridge/protocol/reports";
import type { Score } from "../protocol/session";
import type { Version } from "./versions";
import type { Job, Workbench } from "./workbench";

export const scoreOf = ({ trials, successes, rate, interval }: Score): Score => ({
  trials,
  successes,
  rate,
  interval,
});

/** The parameters that make the bridge take exactly this version. */
export const policyOf = (bench: Workbench, { draft }: Job, version: Version) => ({
  project: bench.project,
  policy: draft.path,
  overlay: draft.overlayOf(version),
});

export function typeProblems(
  bench: Workbench,
  job: Job,
  version: Version,
  signal: AbortSignal,
): Promise<TypeProblem[]> {
  return bench.bridge.request("check", policyOf(bench, job, version), { signal });
}

/** Watches for a program that imports a reference policy, or a copy of one, and stops it. */
async function referenceGuard(bench: Workbench, outer: AbortSignal) {
  const tasks = await bench.bridge.request("tasks", { project: bench.project });
  const paths = tasks.flatMap(({ example }) => example ?? []);
  const texts = await Promise.all(paths.map((path) => readFile(path, "utf8").catch(() => null)));
  const refusal = new AbortController();
  const signal = AbortSignal.any([outer, refusal.signal]);
  return {
    signal,
    inspect({ files, entry }: ProgramSource): void {
      const found = files.find(({ path, text }) => path !== entry && texts.includes(text));
      if (!found) return;
      const name = basename(found.path);
      refusal.abort(new EtudeError("BAD_INPUT", `${name} is a reference policy: write your own.`));
    },
    /** A stopped request may resolve or reject; either way the reason for stopping wins. */
    watch: <T>(request: Promise<T>): Promise<T> => request.finally(() => signal.throwIfAborted()),
  };
}

export async function runSeed(
  bench: Workbench,
  version: Version,
  seed: number,
  signal: AbortSignal,
): Promise<{ report: RunReport; program: ProgramSource }> {
  const { job } = bench;
  bench.requireRollouts(1);
  const guard = await referenceGuard(bench, signal);
  let program!: ProgramSource;
  const report = await guard.watch(
    bench.bridge.request(
      "run",
      { ...bench.sceneOf(job), ...policyOf(bench, job, version), seed },
      {
        signal: guard.signal,
        onEvent(event) {
          if (event.type !== "started") return;
          bench.rolloutsRun++;
          guard.inspect((program = event.header.program));
        },
      },
    ),
  );
  if (report.outcome === "interrupted") throw new EtudeError("CANCELLED", "The run was stopped.");
  if (report.error && isFault(report.error.code)) throw EtudeError.from(report.error);
  job.traces.set(seed, report.trace);
  return { report, program };
}

/** Scores a version and stores the score. There is no way to name the held-out seeds here. */
export async function evaluateVersion(
  bench: Workbench,
  job: Job,
  version: Version,
  seeds: "debug" | "validation",
  { signal, onTrial }: { signal: AbortSignal; onTrial?: (trial: Trial) => void },
): Promise<{ report: EvalReport; program: ProgramSource }> {
  bench.requireRollouts(job.task.seeds[seeds].length);
  const guard = await referenceGuard(bench, signal);
  let program!: ProgramSource;
  const report = await guard.watch(
    bench.bridge.request(
      "evaluate",
      { ...bench.sceneOf(job), ...policyOf(bench, job, version), seeds },
      {
        signal: guard.signal,
        onEvent(event) {
          if (event.type === "started") return guard.inspect((program = event.program));
          bench.rolloutsRun++;
          onTrial?.(event.trial);
        },
      },
    ),
  );
  if (seeds === "debug") for (const { seed, trace } of report.results) job.traces.set(seed, trace);
  await job.draft.versions.score(version, seeds, scoreOf(report));
  return { report, program };
}
