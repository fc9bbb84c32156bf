import { EtudeError } from "../../../protocol/errors";
import type { RobotModel } from "../../../protocol/robot";
import type { Task } from "../../../protocol/task";
import { suggest } from "../../../protocol/text";
import { PANDA } from "./panda";

const ROBOTS: RobotModel[] = [PANDA];

export function robotFor(task: Task): RobotModel {
  if (task.robotModel) return task.robotModel;
  const name = task.spec.robot;
  const robot = ROBOTS.find((candidate) => candidate.name === name.toLowerCase());
  if (robot) return robot;
  const line = task.text.split("\n").findIndex((text) => /^robot\s*:/.test(text)) + 1;
  throw new EtudeError("BAD_TASK", `There is no robot "${name}".`, {
    file: task.reference,
    line: line || undefined,
    value: name,
    hint: suggest(
      name,
      ROBOTS.map((candidate) => candidate.name),
    ),
  });
}
