import { expect, test } from "vitest";
import { distance } from "../../../robot-bridge/math/vec";
import { play } from "../../support/episode";

const pathOf = (call) => call.evidence.find(({ kind }) => kind === "path");

const SLAB = `instruction: Feel the slab
objects:
  - { name: slab, shape: box, size: [0.3, 0.3, 0.05], fixed: true, position: { x: 0.5, y: 0 } }
`;
/** The fingertips reach 9 mm beyond the tool. */
const ON_SLAB = 0.059;

test.each([-0.003, 0.003])("press holds its force on a surface that is %f m off", async (off) => {
  const z = ON_SLAB + off;
  const { calls, error } = await play(
    `await moveLinear([0.42, -0.08, 0.12]);
    await movePath([[0.42, -0.08, ${z}], [0.42, 0.08, ${z}], [0.56, 0.08, ${z + off}]], { press: 10 });`,
    SLAB,
  );
  expect(error).toBeUndefined();
  const { pressNewtons } = pathOf(calls[1]);
  console.log(pressNewtons, calls[1].summary, calls[1].endSeconds, calls[1].result);
  expect(Math.abs(pressNewtons.mean - 10)).toBeLessThan(1.5);
  expect(pressNewtons.least).toBeGreaterThan(6);
  expect(pressNewtons.most).toBeLessThan(14);
  expect(distance(calls[1].result.pose.position, [0.56, 0.08, ON_SLAB])).toBeLessThan(0.002);
});

test("a compliant move rides along a surface that a stiff one runs into", async () => {
  const slide = (options) =>
    play(
      `await moveLinear([0.5, -0.1, ${ON_SLAB + 0.001}]); await moveBy([0, 0.2, -0.01], ${options});`,
      SLAB,
    );
  expect((await slide("{ speed: 0.1 }")).error).toMatchObject({ code: "COLLISION", moved: true });
  const { calls, error } = await slide("{ compliant: true }");
  expect(error).toBeUndefined();
  console.log(pathOf(calls[1]).peakForceNewtons, calls[1].summary);
  expect(pathOf(calls[1]).yielded[2]).toBeCloseTo(0.009, 2);
  expect(pathOf(calls[1]).peakForceNewtons).toBeLessThan(10);
});
