import { errorInfoOf, isInputError } from "../robot-bridge/protocol/errors";
import type { Check, Policy, Texts } from "./formats";
import { asAdmitted, openTask, score, type Lab, type Scene } from "./measure";
import type { Skill } from "./skill";
import type { Store } from "./store";

/** The latest recorded policy of each task that used the skill. */
export const usersOf = (store: Store, name: string): (Scene & { policy: Policy })[] => [
  ...new Map(
    store.uses
      .all()
      .flatMap(({ skill, task, perception, policy }) =>
        skill === name && policy ? [[task, { task, perception, policy }] as const] : [],
      ),
  ).values(),
];

/** Undefined if the task cannot be opened in this project, as with a skill from elsewhere. */
export const ifHere = (lab: Lab, task: string) =>
  openTask(lab, task).catch((error: unknown) => {
    if (!isInputError(errorInfoOf(error).code)) throw error;
    return undefined;
  });

/** Runs each policy with the helpers as they were and as they would be. */
export async function checkUsers(
  lab: Lab,
  users: (Scene & { policy: Policy })[],
  { name, files: was }: Pick<Skill, "name" | "files">,
  files: Texts,
): Promise<Check[]> {
  const checks: Check[] = [];
  for (const user of users) {
    if (!(await ifHere(lab, user.task))) continue;
    const run = (texts: Texts) =>
      score(lab, user, user.policy, {
        seeds: "validation",
        label: `${user.task}, which uses it`,
        skill: asAdmitted(lab.project, name, texts),
      });
    const before = await run(was);
    if (!before.imported.some((path) => path.startsWith(`skills/${name}/`))) continue;
    const { successes, trials } = (await run(files)).report;
    const passed = successes >= before.report.successes;
    const detail = `${user.task}, which uses it, goes ${before.report.successes}/${trials} → ${successes}/${trials} on validation seeds`;
    checks.push({ gate: "regression", passed, detail });
    if (!passed) break;
  }
  return checks;
}
