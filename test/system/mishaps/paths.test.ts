import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { makeProject } from "../../support/project";
import { modelWith, PASSING, TASK, write } from "./support";

/** Spaces, both spellings of an accent, and what URLs, patterns and shells give a meaning to. */
const ODD = "Étude de\u0301ja\u0300 #1 100% %20 [a] $& 'q'";

test("Etude works from an odd folder, on a project and files with odd names", async () => {
  const name = `${ODD}/${ODD}`;
  const root = makeProject({
    [`${ODD}/${name}.yaml`]: TASK,
    [`${ODD}/${name} rest.ts`]: PASSING,
    [`${ODD}/${name}.ts`]: `// @task ${ODD}.yaml
import "./${ODD} rest";
import "../skills/feel-for-the-surface/helper";
throw new Error("here");
`,
  });
  const [cwd, install] = [join(root, ODD), join(root, `install ${ODD}`)];
  for (const part of ["dist", "package.json", "tasks", "examples", "schemas", "skills/starter"])
    cpSync(part, join(install, part), { recursive: true });
  const { env } = await modelWith(write(PASSING));
  const etude = async (...args: string[]) => {
    const command = [join(install, "dist", "cli.js"), ...args, "--json"];
    const run = promisify(execFile)(process.execPath, command, { cwd, env });
    return JSON.parse((await run.catch((error) => error)).stdout);
  };

  const run = await etude("run", `${name}.ts`, "--out", `${name}.mcap`);
  expect(run.error).toMatchObject({ code: "EXCEPTION", file: `${name}.ts`, line: 4 });
  expect(run.steps).toMatchObject([{ call: "wait", file: `${name} rest.ts` }]);
  const { picture } = await etude("trace", `${name}.mcap`, "--out", `${name}.png`);
  expect(picture).toBe(join(cwd, `${name}.png`));
  expect(existsSync(picture)).toBe(true);

  const out = `${name} new.ts`;
  const solved = await etude("solve", "--task", `${name}.yaml`, "--out", out, "--model", "m");
  expect(solved.scores).toMatchObject({ heldout: { rate: 1 } });
  expect(readFileSync(join(cwd, out), "utf8")).toBe(`// @task ${ODD}.yaml\n${PASSING}`);
  expect(await etude("doctor")).toMatchObject({ ok: true });
});
