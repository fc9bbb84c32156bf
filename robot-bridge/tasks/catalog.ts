import { existsSync } from "node:fs";
import { installedPath } from "../installation";
import { EtudeError, type ErrorInfo } from "../protocol/errors";
import type { TaskSummary } from "../protocol/reports";
import type { Task } from "../protocol/task";
import { findTasks } from "./locate";
import { parseTask } from "./parse";
import { TaskSource } from "./source";
import { readTaskText } from "./text";

export function summaryOf(task: Pick<Task, "name" | "reference" | "spec" | "seeds">): TaskSummary {
  const { name, reference, spec, seeds } = task;
  const summary = { name, reference, instruction: spec.instruction, robot: spec.robot, seeds };
  const example = installedPath("examples", `${name}.ts`);
  return reference === name && existsSync(example) ? { ...summary, example } : summary;
}

/** The tasks that read well, and why the others do not. Compiles no `function` predicate. */
export async function surveyTasks(
  project: string,
): Promise<{ tasks: TaskSummary[]; problems: ErrorInfo[] }> {
  const tasks: TaskSummary[] = [];
  const problems: ErrorInfo[] = [];
  for (const { file, ...identity } of await findTasks(project)) {
    try {
      const parsed = parseTask(new TaskSource(file, await readTaskText(file)));
      tasks.push(summaryOf({ ...identity, ...parsed }));
    } catch (error) {
      if (!(error instanceof EtudeError)) throw error;
      problems.push(error.info);
    }
  }
  return { tasks, problems };
}

/** The built-in tasks, then the project's own. Broken ones are left out. */
export async function listTasks(project: string): Promise<TaskSummary[]> {
  return (await surveyTasks(project)).tasks;
}
