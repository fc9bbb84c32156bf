// Prints the figures in docs/trace-format.md. Run `npm run build` first.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundleScript } from "./bundle.js";

const folder = mkdtempSync(join(tmpdir(), "etude-measure-"));
try {
  const script = await bundleScript("test/robot-bridge/trace/long-run.ts", folder);
  // A process each, so that opening is timed cold.
  for (const mode of ["write", "read"])
    execFileSync(process.execPath, [script, mode, folder], { stdio: "inherit" });
} finally {
  rmSync(folder, { recursive: true, force: true });
}
