import type { Command } from "commander";
import { EXIT } from "./exit-codes";
import { fraction, integer, jsonOption, perceptionOption, targetOption } from "./options";
import { taskFor, taskOption, type SceneOptions } from "./options";
import { perform } from "./perform";
import { withQueueOptions, type QueueOptions } from "./queue";
import { showEvaluation } from "./views/evaluation";

interface EvalOptions extends SceneOptions, QueueOptions {
  seeds?: string;
  workers?: number;
  minRate?: number;
  json?: boolean;
}

export function registerEval(program: Command): void {
  const command = program
    .command("eval")
    .description("run a policy on many seeds and report its success rate")
    .argument("<policy>", 'a TypeScript or Python file; a "@task NAME" comment can replace --task')
    .addOption(taskOption())
    .option("--seeds <seeds>", "debug (the default), validation, heldout, A-B, or a list of these")
    .option("-w, --workers <n>", "episodes at a time (default: one per core)", integer(1))
    .option("--min-rate <rate>", "exit 1 below this success rate, from 0 to 1", fraction)
    .addOption(targetOption())
    .addOption(perceptionOption());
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
          text: (terminal) => showEvaluation(report, { policy, minRate }, terminal),
          exitCode: report.rate < (minRate ?? 0) ? EXIT.failed : EXIT.ok,
        };
      }),
    );
}
