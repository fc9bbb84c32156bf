import type { Command } from "commander";
import { isAbsolute } from "node:path";
import { jsonOption } from "./options";
import { perform } from "./perform";
import { displayPath, printableLine, table } from "./terminal";

export function registerTasks(program: Command): void {
  program
    .command("tasks")
    .description("list the built-in tasks and those in tasks/")
    .addOption(jsonOption())
    .action((options: { json?: boolean }) =>
      perform(options, async ({ project, bridge, signal }) => {
        const tasks = await bridge.request("tasks", { project }, { signal });
        return {
          json: tasks,
          text: ({ colors, columns }) =>
            table(
              tasks.map(({ reference, robot, instruction }) => [
                colors.bold(
                  isAbsolute(reference) ? displayPath(reference) : printableLine(reference),
                ),
                colors.dim(printableLine(robot)),
                printableLine(instruction),
              ]),
              columns,
            ),
        };
      }),
    );
}
