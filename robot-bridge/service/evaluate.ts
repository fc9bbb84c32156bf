import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseSeeds } from "../evaluation/seeds";
import { summarize } from "../evaluation/statistics";
import { EtudeError } from "../protocol/errors";
import type { EvalReport, RunReport, Trial } from "../protocol/reports";
import type { Handler } from "./handler";
import { outputFolder, runName } from "./output";
import { prepare } from "./prepare";

export const REPORT_FORMAT_VERSION = 1;

function trialOf({ seed, outcome, stateHash, trace, simSeconds, diagnosis }: RunReport): Trial {
  return { seed, outcome, stateHash, trace, simSeconds, diagnosis };
}

export const evaluate: Handler<"evaluate"> = async (params, context) => {
  const { project, target, perception, workers, seeds: seedsText = "debug" } = params;
  const { pool, onEvent, signal } = context;
  pool.prepare(1);
  const { task, compiled } = await prepare(params, context);
  const seeds = parseSeeds(seedsText, task.seeds);
  if (task.spec.success === undefined) {
    throw new EtudeError("BAD_INPUT", `The task "${task.name}" has no judge to count successes.`, {
      hint: 'Give it a "success" condition, or run one seed at a time.',
    });
  }
  pool.prepare(seeds.length, workers);
  const program = await compiled;

  const name = runName(params.policy, task.name, `eval-${seedsText}`);
  const heldout = new Set(task.seeds.heldout);
  const folders = new Map<boolean, string>();
  for (const isHeldout of new Set(seeds.map((seed) => heldout.has(seed)))) {
    folders.set(isHeldout, join(outputFolder(project, isHeldout ? "heldout" : "runs"), name));
  }
  const jobs = seeds.map((seed) => {
    const file = `seed-${String(seed).padStart(4, "0")}.mcap`;
    const tracePath = join(folders.get(heldout.has(seed))!, file);
    return { task, seed, target, perception, program, tracePath };
  });

  const trials: Trial[] = [];
  let provider!: EvalReport["perception"];
  onEvent?.({ type: "started", seeds, program: program.source });
  await pool.runBatch(jobs, {
    workers,
    signal,
    onReport(report) {
      const trial = trialOf(report);
      trials.push(trial);
      provider = report.perception;
      onEvent?.({ type: "trial", trial });
    },
  });

  const report: EvalReport = {
    task: task.name,
    taskHash: task.hash,
    programHash: program.source.hash,
    seeds: seedsText,
    perception: provider,
    ...summarize(trials),
  };
  // A report that tells of any held-out seed is itself held out.
  const folder = folders.get(true) ?? folders.get(false)!;
  mkdirSync(folder, { recursive: true });
  const stored = { formatVersion: REPORT_FORMAT_VERSION, ...report };
  const reportFile = join(folder, "report.json");
  writeFileSync(reportFile, `${JSON.stringify(stored, null, 2)}\n`);
  return { ...report, reportFile };
};
