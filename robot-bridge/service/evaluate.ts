import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makeFolder } from "../disk";
import { parseSeeds } from "../evaluation/seeds";
import { summarize } from "../evaluation/statistics";
import { REPORT_FORMAT_VERSION } from "../history/catalog";
import { keep, type Keeping } from "../history/keep";
import { PROGRAM_FILE, REPORT_FILE, seedFile, writeJson } from "../history/layout";
import { EtudeError } from "../protocol/errors";
import type { EvalReport, RunReport, Trial } from "../protocol/reports";
import type { Params } from "../protocol/requests";
import type { Handler, HandlerContext } from "./handler";
import { outputFolder, runName } from "./output";
import { poolFor } from "./pools";
import { prepare } from "./prepare";

function trialOf({ seed, outcome, stateHash, trace, simSeconds, diagnosis }: RunReport): Trial {
  return { seed, outcome, stateHash, trace, simSeconds, diagnosis };
}

async function evaluateSeeds(
  params: Params<"evaluate">,
  context: HandlerContext<"evaluate"> | HandlerContext<"reevaluate">,
  first: number[] = [],
) {
  const { project, target, perception, workers, seeds: seedsText = "debug" } = params;
  const { onEvent, signal } = context;
  const pool = await poolFor(context.pool, project, target);
  pool.prepare(1);
  const { task, compiled } = await prepare(params, context);
  const seeds = parseSeeds(seedsText, task.seeds);
  // An outside target brings its own judge, or an operator.
  if (task.spec.success === undefined && pool === context.pool) {
    throw new EtudeError("BAD_INPUT", `The task "${task.name}" has no judge to count successes.`, {
      hint: 'Give it a "success" condition, or run one seed at a time.',
    });
  }
  pool.prepare(seeds.length, workers);
  const program = await compiled;

  const heldout = new Set(task.seeds.heldout);
  if (params.scratch && seeds.some((seed) => heldout.has(seed)))
    throw new EtudeError("BAD_INPUT", "A search cannot run held-out seeds.");
  // A stored score belongs to the program's hash, which knows nothing of overrides.
  if (params.params && !params.scratch)
    throw new EtudeError("BAD_INPUT", "Only a scratch evaluation can override parameters.");

  const trials: Trial[] = [];
  const runAll = async (order: number[], pathOf: (seed: number) => string): Promise<EvalReport> => {
    let heldoutBefore: number | undefined;
    let provider!: EvalReport["perception"];
    onEvent?.({ type: "started", seeds, program: program.source });
    const common = { task, target, perception, program, params: params.params };
    const jobs = order.map((seed) => ({ ...common, seed, tracePath: pathOf(seed) }));
    await pool.runBatch(jobs, {
      workers,
      keepsTraces: !params.scratch,
      signal,
      onReport(report) {
        const trial = trialOf(report);
        trials.push(trial);
        provider = report.perception;
        heldoutBefore = report.heldoutBefore;
        onEvent?.({ type: "trial", trial });
      },
    });
    return {
      task: task.name,
      taskHash: task.hash,
      programHash: program.source.hash,
      seeds: seedsText,
      perception: provider,
      heldoutBefore,
      ...summarize(trials),
    };
  };
  if (params.scratch) {
    const scratch = await mkdtemp(join(tmpdir(), "etude-scratch-"));
    return runAll(seeds, (seed) => join(scratch, seedFile(seed))).finally(() =>
      rm(scratch, { recursive: true, force: true, maxRetries: 3 }),
    );
  }

  const name = runName(params.policy, task.name, `eval-${seedsText}`);
  const folders = new Map<boolean, string>();
  for (const isHeldout of new Set(seeds.map((seed) => heldout.has(seed)))) {
    folders.set(isHeldout, join(outputFolder(project, isHeldout ? "heldout" : "runs"), name));
  }
  const urgent = new Set(first);
  const order = seeds.toSorted((a, b) => Number(urgent.has(b)) - Number(urgent.has(a)));
  const pathOf = (seed: number) => join(folders.get(heldout.has(seed))!, seedFile(seed));
  // A report that tells of any held-out seed is itself held out.
  const folder = folders.get(true) ?? folders.get(false)!;

  const traces = order.map(pathOf);
  const describe: Keeping["describe"] = async () => {
    if (!traces.some((trace) => existsSync(trace))) return undefined;
    const { successes, failures } = summarize(trials);
    const outcome = successes === seeds.length ? "success" : "failure";
    return {
      program: program.source,
      task,
      seeds: seedsText,
      outcome: trials.length < seeds.length ? "interrupted" : outcome,
      cause: failures[0]?.cause,
      score: { successes, trials: trials.length },
    };
  };

  return keep({ project, name, summaryFile: `${folder}.json`, traces, describe }, async () => {
    const report = await runAll(order, pathOf);
    makeFolder(folder);
    const formatVersion = REPORT_FORMAT_VERSION;
    const reportFile = join(folder, REPORT_FILE);
    writeJson(join(folder, PROGRAM_FILE), { formatVersion, ...program.source });
    writeJson(reportFile, { formatVersion, ...report });
    return { ...report, reportFile };
  });
}

export const evaluate: Handler<"evaluate"> = (params, context) => evaluateSeeds(params, context);

export const reevaluate: Handler<"reevaluate"> = ({ first, ...params }, context) =>
  evaluateSeeds({ ...params, seeds: "debug", target: "sim" }, context, first);
