import type { LineVisit } from "../../../robot-bridge/protocol/areas/history";
import type { ErrorInfo } from "../../../robot-bridge/protocol/errors";
import type { Pause } from "../../../robot-bridge/protocol/events";
import type { ProgramSource } from "../../../robot-bridge/protocol/program";
import type { EvalReport, Trial } from "../../../robot-bridge/protocol/reports";
import type {
  CallRecord,
  CallStart,
  LogRecord,
  RunEnd,
  TraceHeader,
} from "../../../robot-bridge/protocol/trace";

interface JobState {
  project: string;
  /** Absolute path. */
  policy: string;
  running: boolean;
  /** Absent until the bridge has read it. */
  program?: ProgramSource;
  /** Why there is no result: bad input, a fault, or CANCELLED. */
  problem?: ErrorInfo;
}

/** One episode, live or read from a trace. */
export interface Run extends JobState {
  kind: "run";
  trace?: string;
  header?: TraceHeader;
  /** The finished calls, in order of index. */
  calls: CallRecord[];
  /** The calls under way: more than one when arms overlap. */
  pending: CallStart[];
  logs: LogRecord[];
  /** Where a controlled run stands, until it is resumed. */
  pause?: Pause;
  end?: RunEnd;
}

export interface Evaluation extends JobState {
  kind: "evaluation";
  /** A built-in name or a path. */
  task: string;
  /** Started by a save, and so to be superseded by the next. */
  background: boolean;
  seeds: number[];
  /** In the order they finished. */
  trials: Trial[];
  /** By seed, for the trials whose traces have been read. */
  visits: Map<number, LineVisit[]>;
  report?: EvalReport;
  /** The trial whose calls the hovers show. */
  sample?: Run;
  /** The user chose that trial, so the lines show its calls too. */
  isSampleChosen?: boolean;
}

export type Job = Run | Evaluation;

export const shownRunOf = (job: Job): Run | undefined => (job.kind === "run" ? job : job.sample);
