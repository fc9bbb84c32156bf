import { expect, test } from "vitest";
import { IMPORTS, placesOf, run } from "./harness";

test("a stack runs through imports, methods and awaits", async () => {
  const { calls, error } = await run({
    "policy.ts": `import { Arm } from "./lib/arm.js";
const arm = new Arm();

await arm
  .pick("cube");`,
    "lib/arm.ts": `${IMPORTS}
interface Unused { a: number }
export class Arm {
  async pick(label: string): Promise<void> {
    const thing = await locate(label);
    await approach(thing.position as number[]);
  }
}
const approach = async (to: number[]) => { await 0; return moveTo(to); };`,
  });
  expect(error).toBeUndefined();
  expect(calls.map(placesOf)).toEqual([
    ["Arm.pick lib/arm.ts:5", "(top level) policy.ts:5"],
    ["approach lib/arm.ts:9", "Arm.pick lib/arm.ts:6", "(top level) policy.ts:5"],
  ]);
  expect(calls[0].stack[0].column).toBe(25);
  expect(calls[1].stack[1].activation).toBe(calls[0].stack[0].activation);
  expect(calls[1].stack[1].locals).toEqual({ label: "cube", thing: { position: [1, 2, 3] } });
});

test("helpers that overlap keep their own callers", async () => {
  const { calls } = await run(`
async function twice(side) { await moveTo(side); await moveTo(side); }
await Promise.all([
  twice("left"),
  twice("right"),
]);
await Promise.all(["a", "b"].map((side) => twice(side)));`);
  expect(
    calls.map(({ args, stack }) => [args[0], ...stack.map(({ line }) => line)].join()),
  ).toEqual([
    ...["left,2,4", "right,2,5", "left,2,4", "right,2,5"],
    ...["a,2,7,7", "b,2,7,7", "a,2,7,7", "b,2,7,7"],
  ]);
  expect(calls.map(({ id }) => id)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  expect(new Set(calls.map(({ stack }) => stack[0].activation)).size).toBe(4);
});

test("generators, then-callbacks and default values have true places", async () => {
  const { calls, error } = await run(`
async function* things() { yield await locate("a"); yield await locate("b"); }
for await (const thing of things())
  await moveTo(thing);
await echo(1).then(() =>
  echo(2));
function scaled(
  by = double(1)) {}
scaled();`);
  expect(error).toBeUndefined();
  expect(calls.map(({ stack }) => stack.map(({ line }) => line))).toEqual([
    [2, 3],
    [4],
    [2, 3],
    [4],
    [5],
    [6, 5],
    [8, 9],
  ]);
});

test("loops count their iterations, as they stood when a helper was called", async () => {
  const { calls } = await run(`
const go = async () => { await 0; await moveTo(0); };
for (let i = 0; i < 2; i++) {
  const all = [];
  for (const j of [0, 1]) all.push(go());
  await Promise.all(all);
}
let n = 0;
while (await echo(n++ < 1)) continue;`);
  const loops = calls.map(({ stack }) =>
    stack.at(-1)!.loops.map((it) => `${it.line}#${it.iteration}`),
  );
  expect(loops.map(String)).toEqual(["3#1,5#1", "3#1,5#2", "3#2,5#1", "3#2,5#2", "9#1", "9#2"]);
});

test("locals are bounded JSON, and reading them runs nothing", async () => {
  const { calls, output } = await run(`
const loop: any = { name: "a" }; loop.self = loop;
const lazy = { get x() { console.log("ran"); return 1; } };
const trap = new Proxy({}, { ownKeys() { console.log("ran"); return []; } });
const big = Array.from({ length: 1e4 }, () => "x".repeat(1000));
const odd = [NaN, undefined, 1n, new Map([[1, 2]]), new Float32Array(1)];
const hidden = 1;
{ const hidden = 2; await moveTo(0); }
const later = 1;`);
  const { big, ...locals } = calls[0].stack[0].locals;
  expect(locals).toEqual({
    loop: { name: "a", self: "[circular]" },
    lazy: { x: "[getter]" },
    trap: "[proxy]",
    odd: ["NaN", "undefined", "1n", [[1, 2]], [0]],
    hidden: 2,
  });
  expect(JSON.stringify(big).length).toBeLessThan(4000);
  expect(output).toEqual([]);
});

test.each([
  ["a bad read", "\nconst a: any = {};\nconst b = {\n  x: 1,\n  y: a.b.c,\n};", 5],
  ["a bad pattern", "\nawait echo(1);\nconst [a] = undefined as any;", 3],
  [
    "a helper's throw",
    "\nasync function f() {\n  await echo(1);\n  throw new Error('x');\n}\nawait f();",
    4,
  ],
  ["a thrown string", "\nfunction f() {\n  throw 'x';\n}\n[1].map(f);", 3],
  ["a rethrow", "\ntry {\n  (null as any).x;\n} catch (e) {\n  await echo(1);\n  throw e;\n}", 3],
  ["a finally block", "\ntry {\n  (null as any).x;\n} finally {\n  await echo(1);\n}", 3],
  ["a one-line callback", "\nawait echo(1);\n[null as any].map((x) => x.y);", 3],
  ["a callback on a later line", "\n[null as any].map(\n  (x) => x.y,\n);", 3],
  ["an unhandled rejection", "\nPromise.reject(new Error('x'));\nawait echo(1);", 2],
  ["a rejection", "\nawait echo(1);\nawait Promise.reject(new Error('x'));", 3],
  ["a helper nobody awaits", "\nasync function f() {\n  await 0;\n  (null as any).x;\n}\nf();", 4],
])("%s is reported at its line", async (_name, source, line) => {
  expect((await run(source)).error).toMatchObject({ code: "EXCEPTION", file: "policy.ts", line });
});

test("an imported module may await, and fail, at its top level", async () => {
  const { error, calls } = await run({
    "policy.ts": 'import "./setup";',
    "setup.ts": `${IMPORTS}\nawait moveTo(1);\nsetTimeout;`,
  });
  expect(placesOf(calls[0])).toEqual(["(top level) setup.ts:2"]);
  expect(error).toMatchObject({
    file: "setup.ts",
    line: 3,
    hint: expect.stringContaining("wait("),
  });
});

test("a failed call throws an EtudeError, which keeps its step and line when rethrown", async () => {
  const { error, output } = await run(`
try {
  await locate("ghost");
} catch (e) {
  console.log(e instanceof EtudeError, e instanceof Error, e.name, e.message, { ...e });
  await moveTo(1);
  throw e;
}`);
  expect(output).toEqual([
    'true true EtudeError No ghost. { code: "NOT_FOUND", hint: "Look.", value: "ghost", moved: false, candidates: [1] }',
  ]);
  expect(error).toMatchObject({ code: "NOT_FOUND", step: 0, line: 3, column: 9, hint: "Look." });
});

test("a policy cannot pass its own error off as a fault of the machinery", async () => {
  expect((await run('throw new EtudeError("FAULT", "x");')).error?.code).toBe("EXCEPTION");
  expect((await run('throw new EtudeError("NO_GRASP", "x");')).error?.code).toBe("NO_GRASP");
});
