// Runs ruff and mypy from $PYTHON, which needs test/interop/requirements.txt installed.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const python = process.env.PYTHON ?? "python3";
const cwd = fileURLToPath(new URL("..", import.meta.url));

for (const args of [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]) {
  const { status, error } = spawnSync(python, ["-m", ...args], { cwd, stdio: "inherit" });
  if (error) console.error(`${python} cannot be run: ${error.message}. Set PYTHON.`);
  if (status !== 0) process.exitCode = 1;
}
