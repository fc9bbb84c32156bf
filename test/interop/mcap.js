// Checks Etude's traces with Python's MCAP reader. Run `npm run build` first, and
// `pip install -r test/interop/requirements.txt`. PYTHON names another interpreter.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundleScript } from "../robot-bridge/trace/bundle.js";

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const checker = join(import.meta.dirname, "check_trace.py");
const folder = mkdtempSync(join(tmpdir(), "etude-interop-"));
try {
  const script = await bundleScript("test/interop/write-traces.ts", folder);
  const callsByPath = JSON.parse(execFileSync(process.execPath, [script, folder]));
  for (const [path, calls] of Object.entries(callsByPath)) {
    const args = [checker, path, "--calls", String(calls)];
    const { status, error } = spawnSync(python, args, { stdio: "inherit" });
    if (error) throw error;
    if (status !== 0) process.exitCode = 1;
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
