import { existsSync } from "node:fs";
import { basename } from "node:path";
import { readEvaluation, tracesOf } from "../../../robot-bridge/history/catalog";
import { SEED_FILE } from "../../../robot-bridge/history/layout";
import type { Outcome } from "../../../robot-bridge/protocol/trace";
import { oneLine } from "../../annotations/lines";
import type { Listed } from "./disk";

/** A run, an evaluation or one of its seeds, in plain text. */
export interface Row {
  entry: Listed;
  /** Of an evaluation's seed. */
  seed?: number;
  label: string;
  description: string;
  /** Absent while it runs, and if it was killed. */
  outcome?: Outcome;
  /** Absent for an evaluation, and once it is evicted. */
  trace?: string;
  /** The call to blame. */
  step?: number;
}

export const OUTCOME_WORDS: Record<Outcome, string> = {
  success: "success",
  failure: "failure",
  error: "error",
  interrupted: "stopped",
  unjudged: "unjudged",
};

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function timeOf({ startedAt }: Listed): string {
  const date = new Date(startedAt);
  if (Number.isNaN(date.getTime())) return startedAt;
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE).format(date);
}

const joined = (...parts: (string | false | undefined)[]) =>
  oneLine(parts.filter(Boolean).join(" · "));

export function rowOf(entry: Listed): Row {
  const { name, summary, running, kind, trace, isNewer } = entry;
  if (!summary) {
    // Between the time and the random suffix, a name holds the policy, the task and the seeds.
    const label = joined(...name.split("_").slice(2, -1));
    const state = running ? "running" : isNewer ? "from a newer Etude" : "no result";
    return { entry, label, description: joined(state, timeOf(entry)), trace };
  }
  const { policy, task, seeds, outcome, cause, score, step, forkedAt } = summary;
  const result =
    outcome === "interrupted" || !score
      ? OUTCOME_WORDS[outcome]
      : `${score.successes} of ${score.trials}`;
  const description = joined(
    kind === "run" && `seed ${seeds}`,
    score && `seeds ${seeds}`,
    score && cause,
    forkedAt !== undefined && `forked at step ${forkedAt}`,
    kind === "run" && trace === undefined && "trace evicted",
    timeOf(entry),
    task,
    !score && outcome === "success" && result,
  );
  // The side bar is narrow, and the icon already tells of a plain success.
  const headline = score ? result : (cause ?? (outcome !== "success" && result));
  const label = joined(basename(policy), headline);
  return { entry, label, description, outcome, trace, step };
}

export const hasReport = ({ summary }: Listed): boolean =>
  summary?.score !== undefined && summary.outcome !== "interrupted";

/** Failures first. */
export function seedRowsOf(entry: Listed): Row[] {
  if (!hasReport(entry)) {
    return tracesOf(entry).map((trace) => {
      const seed = Number(SEED_FILE.exec(basename(trace))![1]);
      return { entry, seed, label: `Seed ${seed}`, description: "", trace };
    });
  }
  return readEvaluation(entry)
    .report.results.toSorted((a, b) => +(a.outcome === "success") - +(b.outcome === "success"))
    .map(({ seed, outcome, diagnosis, trace }) => {
      const isKept = existsSync(trace);
      const description = joined(
        diagnosis?.cause ?? OUTCOME_WORDS[outcome],
        diagnosis && `${basename(diagnosis.file)}:${diagnosis.line}`,
        !isKept && "trace evicted",
      );
      const kept = isKept ? { trace, step: diagnosis?.step } : {};
      return { entry, seed, label: `Seed ${seed}`, description, outcome, ...kept };
    });
}
