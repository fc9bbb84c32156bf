import type { Command } from "commander";
import { resolve } from "node:path";
import { initProject } from "../project/init";
import { FIRST_POLICY } from "../project/starter";
import { jsonOption } from "./options";
import { perform } from "./perform";
import { displayPath } from "./terminal";

export function registerInit(program: Command): void {
  program
    .command("init")
    .description("start a project with a task and a policy; never overwrites")
    .argument("[folder]", "where (default: the current folder)")
    .addOption(jsonOption())
    .action((given: string | undefined, options: { json?: boolean }) =>
      perform(options, ({ project }) => {
        const folder = resolve(project, given ?? ".");
        const { created, kept } = initProject(folder);
        const place = folder === project ? "" : `, in ${displayPath(folder)}`;
        return {
          json: { folder, created, kept },
          text: ({ colors }) => [
            ...created.map((path) => `${colors.green("created")}  ${path}`),
            ...kept.map((path) => `${colors.dim("kept")}     ${path}`),
            "",
            `Next${place}: ${colors.bold(`etude run ${FIRST_POLICY}`)}`,
          ],
        };
      }),
    );
}
