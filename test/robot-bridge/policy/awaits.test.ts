import { expect, test } from "vitest";
import { run } from "./harness";

const HELPERS = `async function pick() { await moveTo(1); return { ok: true }; }
const late = async () => { await 0; await moveTo(1); }, pass = () => moveTo(1);
`;

test.each([
  "moveTo(1);\nawait locate('a');",
  "true && moveTo(1);\ncheck(true);",
  "const cube = locate('a');\ncheck(cube.position);",
  "const { position } = locate('a');\nawait echo(1);",
  "const [first] = echo([1]);\nawait echo(1);",
  "const all = echo([1]);\nawait moveTo(all[0]);",
  "const cube = locate('a');\nawait moveTo({ to: [cube] });",
  "const cube = locate('a');\nconsole.log(cube);",
  "void moveTo(1);",
  "pick();\nawait echo(1);",
  "late();\nawait echo(1);",
  "pass();\nawait echo(1);",
  "const result = pick();\ncheck(result.ok);",
  "const result = pick();",
  "pick().catch(console.error);",
  "Promise.all([moveTo(1), pick()]);\nawait echo(1);",
  "[1, 2].forEach(async (x) => { await moveTo(x); });\nawait echo(1);",
  "[1, 2].forEach((x) => moveTo(x));\nawait echo(1);",
  "await [1, 2].map(async (x) => await moveTo(x));",
  "await [moveTo(1), moveTo(2)];",
  "const all = [1, 2].map(async (x) => await moveTo(x));",
  "new Promise(async (done) => done(await moveTo(1)));",
  "try { moveTo(1); } catch {}\nawait echo(1);",
])("stops before anything runs: %s", async (source) => {
  const { error, calls } = await run(HELPERS + source);
  expect(error).toMatchObject({ code: "MISSING_AWAIT", file: "policy.ts", line: 3 });
  expect(calls).toEqual([]);
});

test.each(["moveTo(1)", "pick()"])("%s kept but never awaited fails at the end", async (call) => {
  const { error } = await run(`${HELPERS}const kept = ${call};\nawait echo(1);\nawait echo(2);`);
  expect(error).toMatchObject({
    code: "MISSING_AWAIT",
    line: 3,
    hint: expect.stringContaining("await"),
  });
});

test.each([
  "const a = moveTo(1); const b = pick(); await Promise.all([a, b]);",
  "const a = moveTo(1); await locate('a'); await a;",
  "const a = moveTo(1); a.catch(() => {}); await a;",
  "await pass(); await (true ? pick() : late());",
  "const all = []; [1, 2].forEach((x) => all.push(moveTo(x))); for await (const x of all);",
  "await Promise.race([moveTo(1), (async () => { await echo(1); await echo(2); })()]);",
  "await new Promise((done) => { moveTo(1).then(done); });",
  "(async () => console.log('no robot here'))(); await moveTo(1);",
  "const done: any = undefined; await pick(); done?.();",
  "const all = [1, 2].map(async () => pick()); await all[0]; const a = pass(); all.shift(); await all[0]; await a;",
  "await Promise.allSettled([locate('ghost'), pick()]);",
])("is legal: %s", async (source) => {
  expect((await run(HELPERS + source)).error).toBeUndefined();
});
