import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compilePolicy } from "../../../robot-bridge/policy/languages";
import { importsIn } from "../../../robot-bridge/policy/python/imports";
import { makeProject } from "../../support/project";

const compile = (files: Record<string, string>, more = {}) =>
  compilePolicy({ project: makeProject(files), policy: Object.keys(files)[0]!, ...more });

test("imports are found in every spelling, and not in strings or comments", () => {
  const text = [
    '"""import no\nimport never"""',
    "import a.b as c, d  # import nope",
    "from . import (e,  # ) f\n  g as h)",
    "if x: from ..i.j import \\\n  k; import l",
    "y = 'import m'; reimport = z.import_n",
    "def f(): yield from o",
    "from p import *",
  ].join("\r\n");
  expect(importsIn(text).map(({ module, names, line }) => `${line} ${module} ${names}`)).toEqual([
    "3 a.b ",
    "3 d ",
    "4 . e,g",
    "6 ..i.j k",
    "7 l ",
    "10 p ",
  ]);
});

test("a program holds its own modules, and leaves the rest to the interpreter", async () => {
  const { source, modules } = await compile({
    "policies/pick.py": "import numpy, near, etude\nfrom lib import far\nimport lib.other",
    "policies/near.py": "import near",
    "near.py": "",
    "etude.py": "",
    "numpy/notes.txt": "",
    "lib/far.py": "from .other import x",
    "lib/other.py": "",
    "lib/unused.py": "",
  });
  expect(modules).toEqual({
    near: "policies/near.py",
    lib: "lib/",
    "lib.far": "lib/far.py",
    "lib.other": "lib/other.py",
  });
  expect(source.files).toHaveLength(4);
});

test("the hash covers modules and the API, but not who runs it", async () => {
  const files = { "a.py": "import b", "b.py": "" };
  const hashOf = async (files, more = {}) => (await compile(files, more)).source.hash;
  const plain = await hashOf(files);
  expect(await hashOf(files, { author: "agent", python: "other" })).toBe(plain);
  expect(await hashOf({ ...files, "b.py": "x = 1" })).not.toBe(plain);
  expect(await hashOf(files, { api: "aspire" })).not.toBe(plain);
});

test("comments choose the API and the sandbox", async () => {
  const { source } = await compile({ "a.py": "# @api aspire\nimport b", "b.py": "# @confined" });
  expect(source).toMatchObject({ language: "python", api: "aspire", author: "agent" });
  const { error } = await compile({ "a.py": "\n# @api aspir" });
  expect(error).toMatchObject({ line: 2, hint: 'Did you mean "aspire"?' });
  await expect(compile({ "a.ts": "" }, { api: "aspire" })).rejects.toThrow("for Python policies");
});

test("a skill that is not admitted, or a link out of the project, is refused at its line", async () => {
  const skill = { "skills/my-trick/SKILL.md": "", "skills/my-trick/helper.py": "" };
  const files = { "a.py": "\nfrom skills.my_trick.helper import x", ...skill };
  expect((await compile(files)).error).toMatchObject({ code: "BAD_IMPORT", file: "a.py", line: 2 });
  const admitted = { ...files, "skills/my-trick/evidence.json": '{"standing":"admitted"}' };
  expect((await compile(admitted)).source.files[1]!.path).toBe("skills/my-trick/helper.py");

  const project = makeProject({ "a.py": "import b" });
  symlinkSync(join(makeProject({ "b.py": "" }), "b.py"), join(project, "b.py"));
  const { error, source } = await compilePolicy({ project, policy: "a.py" });
  expect([error!.message, source.files.length]).toEqual(['"b" is outside the project.', 1]);
});
