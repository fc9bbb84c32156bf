// Lets `npm start` and `npm test` work in a fresh clone.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
if (!existsSync(join(root, "node_modules", ".package-lock.json")))
  execSync("npm ci --global=false --include=dev --no-audit --no-fund", {
    cwd: root,
    stdio: "inherit",
  });
