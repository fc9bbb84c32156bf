import { readdirSync, readFileSync } from "node:fs";
import { play } from "./episode";

const read = (path: string) => readFileSync(`examples/${path}`, "utf8");

/** Plays a built-in task's reference policy, with `edits` made to it and to its helpers. */
export function playExample(task: string, edits: [from: string, to: string][] = [], options = {}) {
  const paths = [
    `${task.split(":")[0]}.ts`,
    ...readdirSync("examples/lib").map((name) => `lib/${name}`),
  ];
  for (const [from] of edits)
    if (!paths.some((path) => read(path).includes(from))) throw new Error(`No example has ${from}`);
  const [[, policy], ...helpers] = paths.map((path) => [
    path,
    edits.reduce((text, [from, to]) => text.replace(from, to), read(path)),
  ]);
  return play(policy, task, { files: Object.fromEntries(helpers), ...options });
}
