import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { installedPath } from "../../robot-bridge/installation";
import { makeProject } from "../support/project";
import { makeBarePython, play, policyOf } from "../support/python";

afterEach(() => void vi.unstubAllEnvs());

const ATTEMPT = [
  "def attempt(name, action):",
  "    try: action(); print(name)",
  "    except (OSError, ImportError): pass",
];

test("an agent's policy has its modules and packages, but no files and no network", async () => {
  const server = createServer((socket) => socket.destroy());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const project = makeProject({
    "policy.py": policyOf(
      "import importlib, numpy, os, socket, helper",
      ...ATTEMPT,
      "here = os.path.dirname(__file__)",
      'attempt("task", lambda: open(here + "/tasks/mine.yaml"))',
      'attempt("trace", lambda: open(here + "/.etude/heldout/seed-1.mcap"))',
      'attempt("solution", lambda: importlib.import_module("solution"))',
      `attempt("example", lambda: open(${JSON.stringify(installedPath("examples", "lift.py"))}))`,
      'attempt("write", lambda: open(here + "/written", "w"))',
      `attempt("network", lambda: socket.create_connection(("127.0.0.1", ${port})))`,
      "wait(numpy.float32(helper.SECONDS))",
    ),
    "helper.py": "SECONDS = 0.5",
    "solution.py": "",
    "tasks/mine.yaml": "",
    ".etude/heldout/seed-1.mcap": "",
  });
  const confined = await play([], { project, author: "agent", allowUnconfined: true });
  expect(confined).toMatchObject({ logs: [], calls: [{ args: [0.5] }] });
  expect(confined.header.program.author).toBe("agent");
  expect(existsSync(join(project, "written"))).toBe(false);
  const own = await play([], { project });
  expect(own.logs).toEqual(["task", "trace", "solution", "example", "write", "network"]);
});

test("a confined run can leave nothing for the next", async () => {
  const project = makeProject({
    "policy.py": policyOf(
      "# @confined",
      "import os, subprocess, sys",
      ...ATTEMPT,
      'print(len([it for it in os.listdir("/proc") if it.isdigit()]))',
      'subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)',
      'for folder in ["/", "/dev", "/dev/shm", "/tmp", sys.prefix, os.path.dirname(os.__file__)]:',
      '    attempt(folder, lambda: open(folder + "/etude-test-note", "w"))',
    ),
  });
  for (const seed of [51, 52]) expect((await play([], { project, seed })).logs).toEqual(["2"]);
});

test("a project that lies among the interpreter's files is hidden, by any path", async () => {
  const python = makeBarePython();
  onTestFinished(python.remove);
  const project = join(dirname(dirname(python.path)), "lib", "project");
  mkdirSync(project);
  const listing = 'print([os.listdir(f"{sys.prefix}/{it}/project") for it in ("lib", "lib64")])';
  writeFileSync(join(project, "policy.py"), `import os, sys\n${listing}`);
  const { logs } = await play([], { project, python: python.path, author: "agent" });
  expect(logs).toEqual(["[[], []]"]);
});

test("without a sandbox it is refused, unless the person has consented", async () => {
  vi.stubEnv("PATH", makeProject());
  const project = makeProject({ "policy.py": 'open("ran", "w").write("yes")' });
  const refused = play([], { project, author: "agent" });
  await expect(refused).rejects.toMatchObject({ info: { code: "NO_SANDBOX", file: "policy.py" } });
  expect(existsSync(join(project, "ran"))).toBe(false);
  await play([], { project, author: "agent", allowUnconfined: true });
  expect(readFileSync(join(project, "ran"), "utf8")).toBe("yes");
  await expect(play([], { project, author: "agent" })).rejects.toThrow("only in a sandbox");
});

test("a file marked @confined is not imported by chance into a run that is not", async () => {
  const files = { "plugin.py": '# @confined\nprint("ran")' };
  const { error, logs } = await play(['__import__("plugin")'], { files });
  expect(error).toMatchObject({ code: "BAD_IMPORT", line: 2 });
  expect(logs).not.toContain("ran");
});
