import type { Command } from "commander";
import { reportOf, type EvalReport } from "../../robot-bridge/protocol/reports";
import type { Bridge } from "../../robot-bridge/protocol/requests";
import { EXIT } from "./exit-codes";
import { fraction, integer, jsonOption, perceptionOption, targetOption } from "./options";
import { taskFor, taskOption, type SceneOptions } from "./options";
import { perform } from "./perform";
import { withQueueOptions, type QueueOptions } from "./queue";
import { showEvaluation } from "./views/evaluation";
import { compileErrorOf } from "./views/run";

interface EvalOptions extends SceneOptions, QueueOptions {
  seeds?: string;
  workers?: number;
  minRate?: number;
  json?: boolean;
}

/** A report keeps only diagnoses, so the error itself comes from a trace. */
async function compileErrorIn({ results, failures }: EvalReport, bridge: Bridge) {
  const [{ trace } = {}] = results;
  const isAlike =
    failures[0]?.cause === "policy error" && failures[0].seeds.length === results.length;
  if (!trace || !isAlike) return undefined;
  // The score is worth printing without it.
  const record = await bridge.request("readTrace", { trace }).catch(() => undefined);
  return record && compileErrorOf(reportOf(record, trace));
}

export function registerEval(program: Command): void {
  const command = program
    .command("eval")
    .description("run a policy on many seeds and report its success rate")
    .argument("<policy>", 'a TypeScript or Python file; a "@task NAME" comment can replace --task')
    .addOption(taskOption())
    .option(
      "--seeds <seeds>",
      "debug (the default), validation, heldout, one seed, a range such as 51-60, or a list of these",
    )
    .option("-w, --workers <n>", "episodes at a time (default: one per core)", integer(1))
    .option("--min-rate <rate>", "exit 1 below this success rate, from 0 to 1", fraction)
    .addOption(targetOption())
    .addOption(perceptionOption())
    .addHelpText(
      "after",
      "\nIt exits 0 once every trial has run, even if all failed, unless --min-rate is given.",
    );
  withQueueOptions(command)
    .addOption(jsonOption())
    .action((policy: string, { minRate, ...options }: EvalOptions) =>
      perform(options, async ({ project, bridge, signal, progress }) => {
        const task = taskFor(policy, options.task);
        const { seeds, workers, target, perception } = options;
        const count = { all: 0, done: 0, passed: 0 };
        progress.status(`Starting ${policy}`);
        const report = await bridge.request(
          "evaluate",
          { project, policy, task, seeds, workers, target, perception },
          {
            signal,
            onEvent(event) {
              if (event.type === "started") count.all = event.seeds.length;
              else {
                count.done++;
                if (event.trial.outcome === "success") count.passed++;
              }
              progress.status(`${count.done} of ${count.all} trials run, ${count.passed} passed`);
            },
          },
        );
        return {
          json: report,
          async text(terminal) {
            // Only a run on held-out seeds has this count.
            const heldout =
              report.heldoutBefore === undefined
                ? []
                : (await bridge.request("task", { project, task })).seeds.heldout;
            const compileError = await compileErrorIn(report, bridge);
            return showEvaluation(report, { policy, minRate, heldout, compileError }, terminal);
          },
          exitCode: report.rate < (minRate ?? 0) ? EXIT.failed : EXIT.ok,
        };
      }),
    );
}
