import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { initProject } from "../../../extension/project/init";
import { makeProject } from "../../support/project";

test("what is already there is kept", () => {
  const folder = makeProject({ "AGENTS.md": "mine" });
  const { created, kept } = initProject(folder);
  expect(kept).toEqual(["AGENTS.md"]);
  expect(readFileSync(join(folder, "AGENTS.md"), "utf8")).toBe("mine");
  const again = initProject(folder);
  expect([again.created, again.kept.length]).toEqual([[], created.length + 1]);
});

test("a file in a folder's place is named", () => {
  expect(() => initProject(makeProject({ policies: "" }))).toThrow(/part of its path is a file/);
});

test("a plain TypeScript compiler accepts the project with nothing installed", () => {
  const folder = makeProject();
  initProject(folder);
  const config = JSON.parse(readFileSync(join(folder, "tsconfig.json"), "utf8"));
  const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, folder);
  const program = ts.createProgram(fileNames, { ...options, skipDefaultLibCheck: true });
  const problems = [...errors, ...ts.getPreEmitDiagnostics(program)];
  expect(fileNames).toHaveLength(3);
  expect(problems.map(({ messageText }) => messageText)).toEqual([]);
});
