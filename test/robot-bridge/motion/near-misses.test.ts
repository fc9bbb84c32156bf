import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { play } from "../../support/episode";

const read = (path) => readFileSync(`examples/${path}`, "utf8");
const files = { "lib/handling.ts": read("lib/handling.ts") };

/** Runs a reference policy with one edit, and gives the diagnosis and the line that it blames. */
async function spoil(task, from, to) {
  const policy = read(`${task}.ts`).replace(from, to);
  expect(policy).not.toBe(read(`${task}.ts`));
  const { outcome, diagnosis, calls } = await play(policy, task, { files });
  expect(outcome).toBe("failure");
  return { ...diagnosis, calls, call: calls[diagnosis.step] };
}

test("strokes that do not press leave the spill, and are blamed", async () => {
  const { cause, call } = await spoil("wipe", "press: 8", "press: 1, speed: 0.2");
  expect([cause, call.call]).toEqual(["goal not reached", "movePath"]);
});

test("a push that stops short is blamed, not the retreat after it", async () => {
  const { cause, call } = await spoil("push-plate", "gap = 0.015", "gap = 0.04");
  expect([cause, call.call]).toEqual(["goal not reached", "moveLinear"]);
});

test("of several things, the release of the one that missed the basket is blamed", async () => {
  const { cause, step, calls } = await spoil(
    "clear-table",
    /round < 3([^]*)y \+ grip\[1\]/,
    "round < 1$1(quarter === 0 ? -0.42 : y) + grip[1]",
  );
  expect(cause).toBe("placed off target");
  expect(step).toBe(calls.find(({ summary }) => summary.startsWith("released")).index);
});
