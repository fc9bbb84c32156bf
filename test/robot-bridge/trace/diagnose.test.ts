import { expect, test } from "vitest";
import { play } from "../../support/episode";

const SEE = `const cube = await locate("red cube"); const [grasp] = await planGrasps(cube);`;
const reach = (height) =>
  `await moveTo(translate(grasp.pose, [0, 0, ${height}]), { approach: 0.1 });`;
const LIFT = "await moveBy([0, 0, 0.15]);";
const diagnosisOf = async (lines, ...rest) => (await play(lines.join("\n"), ...rest)).diagnosis;

test("a grasp 6 cm too high is blamed on closeGripper, not on the check after it", async () => {
  const diagnosis = await diagnosisOf([
    SEE,
    reach(0.06),
    "const grip = await closeGripper();",
    "check(grip.holding);",
  ]);
  expect(diagnosis).toMatchObject({ cause: "closed on air", line: 3 });
  expect(diagnosis.message).toMatch(/6\d mm above .* red cube/);
});

test("inside an imported helper, it is blamed on the helper's line", async () => {
  const files = {
    "lib/grab.ts": `import { closeGripper } from "etude";\nexport async function grab() {\n  await closeGripper();\n}`,
  };
  const diagnosis = await diagnosisOf(
    ['import { grab } from "./lib/grab";', SEE, reach(0.06), "await grab();", LIFT],
    "lift",
    { files },
  );
  expect(diagnosis).toMatchObject({ cause: "closed on air", file: "lib/grab.ts", line: 3 });
});

test("a miss that the policy made good is not blamed", async () => {
  const diagnosis = await diagnosisOf([
    SEE,
    reach(0.06),
    "await closeGripper(); await openGripper();",
    reach(0),
    "await closeGripper();",
    "await moveBy([0, 0, 0.03]);",
  ]);
  expect(diagnosis).toMatchObject({
    cause: "goal not reached",
    line: 6,
    message: expect.stringContaining("rose 30 mm"),
  });
});

test("letting go in the wrong place is blamed on openGripper", async () => {
  const diagnosis = await diagnosisOf(
    [
      SEE,
      reach(0),
      "await closeGripper();",
      "await moveBy([0, 0, 0.01]);",
      "await openGripper();",
      LIFT,
    ],
    "stack",
  );
  expect(diagnosis).toMatchObject({ cause: "placed off target", line: 5 });
  expect(diagnosis.message).toMatch(/^Released where the moveBy on line 4 left it\. Red cube/);
});

test.each([
  ['await locate("banana");', "nothing found"],
  ['await locate("cube");', "ambiguous"],
  ["await moveTo([1.5, 0, 0]);", "unreachable"],
  ['await locate("banana").catch(() => {});', "nothing found"],
  ["check(false);", "check failed"],
  ["null.x;", "policy error"],
])("%s is diagnosed as %s", async (line, cause) => {
  expect(await diagnosisOf(["", line], "stack")).toMatchObject({ cause, line: 2 });
});

test("the policy gets the task's own instruction", async () => {
  const { logs } = await play("console.log(instruction());", "instruction: Say <hello>\n");
  expect(logs).toEqual(["Say <hello>"]);
});
