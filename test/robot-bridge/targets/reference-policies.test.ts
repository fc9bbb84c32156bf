import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { play } from "../../support/episode";

// The rates over all held-out seeds are measured by `npm run bench`.
const tasks = readdirSync("tasks")
  .filter((file) => file.endsWith(".yaml"))
  .map((file) => file.replace(".yaml", ""));

const files = Object.fromEntries(
  readdirSync("examples/lib").map((file) => [
    `lib/${file}`,
    readFileSync(`examples/lib/${file}`, "utf8"),
  ]),
);

test.each(tasks)("%s: the reference policy passes, and an empty one does not", async (task) => {
  const solved = await play(readFileSync(`examples/${task}.ts`, "utf8"), task, { files });
  expect(solved.diagnosis).toBeUndefined();
  expect(solved.outcome).toBe("success");
  expect((await play("", task)).outcome).toBe("failure");
});
