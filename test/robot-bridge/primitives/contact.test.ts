import { expect, test } from "vitest";
import { distance } from "../../../robot-bridge/math/vec";
import { play } from "../../support/episode";

const pathsOf = (call) => call.evidence.filter(({ kind }) => kind === "path");
const pathOf = (call) => pathsOf(call)[0];

const SLAB = `instruction: Feel the slab
objects:
  - { name: slab, shape: box, size: [0.3, 0.3, 0.05], fixed: true, position: { x: 0.5, y: 0 } }
`;
/** The fingertips reach 9 mm beyond the tool. */
const ON_SLAB = 0.059;

test.each([-0.003, 0.003])("press holds its force on a surface that is %f m off", async (off) => {
  const z = ON_SLAB + off;
  const { calls, error } = await play(
    `await movePath([[0.55, -0.04, ${z}], [0.55, 0.04, ${z}], [0.47, 0.04, ${z + off}]], { press: 10 });`,
    SLAB,
  );
  expect(error).toBeUndefined();
  const { pressNewtons } = pathOf(calls[0]);
  expect(Math.abs(pressNewtons.mean - 10)).toBeLessThan(1);
  expect(pressNewtons.least).toBeGreaterThan(5);
  expect(pressNewtons.most).toBeLessThan(15);
  expect(distance(calls[0].result.pose.position, [0.47, 0.04, ON_SLAB])).toBeLessThan(0.002);
});

test("press with no surface is BLOCKED, and too hard a press is refused", async () => {
  const { calls } = await play(
    `await moveBy([0, 0.1, 0], { press: 200 }).catch(() => {});
    await moveBy([0, 0.1, 0], { press: { force: 5, direction: [2, 0, 0] } });`,
    SLAB,
  );
  expect(calls[0].error).toMatchObject({ code: "LIMIT", moved: false });
  expect(calls[1].error).toMatchObject({ code: "BLOCKED", moved: true });
  expect(calls[1].error.message).toContain("nothing to press on");
  expect(pathOf(calls[1]).yielded[0]).toBeCloseTo(0.05, 2);
});

test("a compliant move rides along a surface that a stiff one runs into", async () => {
  const { calls } = await play(
    `const start = [0.5, -0.1, ${ON_SLAB + 0.001}];
    await moveLinear(start);
    await moveBy([0, 0.2, -0.01], { speed: 0.1 }).catch(() => {});
    await moveBy([0, 0, 0.01]);
    await moveLinear(start);
    await moveBy([0, 0.2, -0.01], { compliant: true });`,
    SLAB,
  );
  expect(calls.map((call) => call.error?.code ?? "")).toEqual(["", "COLLISION", "", "", ""]);
  expect(pathOf(calls[4]).yielded[2]).toBeCloseTo(0.009, 2);
});

test("touch lets the arm push what would otherwise be a collision", async () => {
  const { calls } = await play(
    `const crate = await locate("crate");
    await moveTo([0.5, -0.18, 0.02], { approach: 0.1 });
    await moveBy([0, 0.15, 0], { speed: 0.02 }).catch(() => {});
    await moveBy([0, -0.01, 0]);
    await moveBy([0, 0.06, 0], { speed: 0.02, touch: crate });`,
    `instruction: Push
objects:
  - { name: crate, shape: box, size: [0.15, 0.15, 0.03], mass: 6, friction: 0.4, position: { x: 0.5, y: -0.04 } }
`,
  );
  expect(calls.map((call) => call.error?.code ?? "")).toEqual(["", "", "COLLISION", "", ""]);
  expect(pathOf(calls[4]).peakForceNewtons).toBeGreaterThan(20);
});

test("untilForce guards only the approach", async () => {
  const { calls } = await play(
    `await moveTo([0.5, 0, 0.03], { approach: 0.05, untilForce: 5 });`,
    SLAB,
  );
  expect(calls[0].result.stopped).toBe(true);
  expect(calls[0].result.pose.position[2]).toBeCloseTo(ON_SLAB, 2);
  // At the guarded speed, the way there alone would take 11 s.
  expect(calls[0].endSeconds).toBeLessThan(3);
});

test("movePath rounds its corners, unless told to stop at them", async () => {
  const { calls } = await play(
    `const path = [[0.5, 0, 0.4], [0.5, 0.15, 0.4], [0.4, 0.15, 0.4]];
    await movePath(path, { blend: 0.04 });
    await home();
    await movePath(path, { blend: 0 });`,
    SLAB,
  );
  const [blended, stopping] = [calls[0], calls[2]].map((call) => ({
    seconds: call.endSeconds - call.startSeconds,
    miss: Math.min(...pathOf(call).actual.map((point) => distance(point, [0.5, 0.15, 0.4]))),
  }));
  expect(blended.miss).toBeGreaterThan(0.01);
  expect(blended.miss).toBeLessThan(0.025);
  expect(stopping.miss).toBeLessThan(0.002);
  expect(blended.seconds).toBeLessThan(stopping.seconds);
});

test("moveTogether keeps the arms in step, and one's collision stops both", async () => {
  const { calls } = await play(
    `await moveTogether({ left: [0.4, -0.25, 0.2], right: [0.75, 0.05, 0.45] });
    await moveTogether({ left: [0.4, -0.25, 0.02], right: [0.75, 0.25, 0.45] }, { speed: 0.2 }).catch(() => {});
    await wait(0.3);
    await robotState({ arm: "right" });
    await moveTogether({ left: [0.55, 0, 0.3], right: [0.55, 0, 0.3] });`,
    `instruction: Move both
robot: two-pandas
objects:
  - { name: block, shape: box, size: [0.12, 0.12, 0.1], fixed: true, position: { x: 0.4, y: -0.25 } }
`,
  );
  const [left, right] = pathsOf(calls[0]).map(({ actual, goal }) =>
    actual.map((point) => distance(point, goal.position) / distance(actual[0], goal.position)),
  );
  left.forEach((share, row) => expect(Math.abs(share - right[row])).toBeLessThan(0.02));
  expect(calls[1].error).toMatchObject({ code: "COLLISION", moved: true });
  expect(calls[3].result.tool.position[1]).toBeLessThan(0.17);
  expect(calls[4].error).toMatchObject({ code: "COLLISION", moved: false });
  expect(calls[4].error.message).toContain("the other arm");
});
