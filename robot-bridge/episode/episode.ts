import { ETUDE_VERSION } from "../installation";
import type { PolicyRuntime } from "../policy/runtime";
import { API } from "../primitives";
import { EtudeError } from "../protocol/errors";
import { reportOf, type RunReport } from "../protocol/reports";
import type { RunEvent } from "../protocol/requests";
import {
  TRACE_FORMAT_VERSION,
  type Outcome,
  type RunEnd,
  type Signal,
  type TraceHeader,
  type Verdict,
} from "../protocol/trace";
import type { Target } from "../targets/target";
import { diagnose } from "../trace/diagnose";
import { TraceWriter } from "../trace/writer";
import { Calls } from "./calls";
import { conduct, type Ending } from "./conduct";
import type { EpisodeJob } from "./job";
import { Journal } from "./journal";
import { Recorder } from "./recorder";
import { openStage, type Stage } from "./stage";

/** A cube at the point of toppling is briefly at rest, so rest must last. */
const RESTING_PERIODS = 10;
const MAX_SETTLING_PERIODS = 150;

export interface EpisodeOptions {
  runtime: PolicyRuntime;
  onEvent?: (event: RunEvent) => void;
  signal?: AbortSignal;
}

function headerOf(
  { program, task, seed }: EpisodeJob,
  { target, world }: Stage,
  signals: Signal[],
): TraceHeader {
  const { name, reference, hash, text, spec } = task;
  const { provider } = world.senses;
  return {
    formatVersion: TRACE_FORMAT_VERSION,
    startedAt: new Date().toISOString(),
    program: program.source,
    task: { name, reference, instruction: spec.instruction, robot: target.robot.name, hash, text },
    seed,
    target: target.name,
    perception: { provider: provider.name, oracle: provider.oracle },
    engines: { etude: ETUDE_VERSION, ...target.engines },
    scene: target.scene,
    signals,
  };
}

async function settle({ truth }: Target, calls: Calls): Promise<void> {
  for (
    let period = 0, resting = 0;
    truth && resting < RESTING_PERIODS && period < MAX_SETTLING_PERIODS;
    period++
  ) {
    await calls.tick();
    resting = truth.isAtRest() ? resting + 1 : 0;
  }
}

function outcomeOf({ state }: Ending, verdict: Verdict | undefined): Outcome {
  if (state === "stopped") return "interrupted";
  if (state === "failed") return "error";
  return !verdict ? "unjudged" : verdict.success ? "success" : "failure";
}

async function perform(
  job: EpisodeJob,
  stage: Stage,
  journal: Journal,
  { runtime, signal }: EpisodeOptions,
): Promise<RunEnd> {
  const { target } = stage;
  const calls = new Calls(stage, journal);
  const session = runtime.open(job.program, {
    api: API,
    seed: job.seed,
    onLog: (log) =>
      journal.log({ ...log, timeSeconds: target.timeSeconds, callsBefore: calls.count }),
  });
  const stop = (): void => session.close();
  signal?.addEventListener("abort", stop);
  let ending: Ending;
  try {
    ending = await conduct({
      session,
      calls,
      target,
      timeLimitSeconds: job.task.spec.timeLimit,
      signal,
    });
  } finally {
    signal?.removeEventListener("abort", stop);
    session.close();
    await calls.interrupt(new EtudeError("CANCELLED", "The run ended before this call did."));
  }

  if (ending.state !== "stopped") await settle(target, calls);
  const verdict = ending.state === "stopped" ? undefined : await target.truth?.judge();
  const end: RunEnd = {
    outcome: outcomeOf(ending, verdict),
    simSeconds: target.timeSeconds,
    stateHash: target.truth?.stateHash() ?? "",
    verdict,
    error: ending.state === "failed" ? ending.error : undefined,
  };
  return { ...end, diagnosis: diagnose({ ...journal.record, end }) };
}

/** Runs one program on one seed and leaves its trace. A policy that fails is a result. */
export async function runEpisode(job: EpisodeJob, options: EpisodeOptions): Promise<RunReport> {
  const { runtime, onEvent = () => {} } = options;
  const stage: Stage = await openStage(job, (frame) => writer.writeFrame(frame), runtime);
  let writer: TraceWriter;
  try {
    const recorder = new Recorder(stage.target, stage.world.arms);
    const header = headerOf(job, stage, recorder.signals);
    writer = await TraceWriter.create(job.tracePath, header);
    const journal = new Journal(header, writer, recorder, onEvent);
    let end: RunEnd | undefined;
    try {
      await journal.sample();
      onEvent({ type: "started", trace: job.tracePath, header });
      end = await perform(job, stage, journal, options);
    } finally {
      await journal.close(end);
    }
    return reportOf(journal.record, job.tracePath);
  } finally {
    await stage.target.dispose();
  }
}
