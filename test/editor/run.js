// `npm run test:editor -- [NAMES] [-t TITLE] [--download]` tests the packaged extension in a real
// editor. NAMES choose among test/editor/*.test.ts; other options go to Vitest.
// `npm run test:editor -- --pictures` remakes the screenshots in docs/images/.
import { spawnSync } from "node:child_process";
import { join } from "node:path";

const root = join(import.meta.dirname, "..", "..");
const given = process.argv.slice(2);
const FLAGS = { "--download": "ETUDE_DOWNLOAD_VSCODE", "--pictures": "ETUDE_PICTURES" };
for (const [flag, variable] of Object.entries(FLAGS))
  if (given.includes(flag)) process.env[variable] = "1";

const { status } = spawnSync(
  process.execPath,
  [
    join(root, "node_modules", "vitest", "vitest.mjs"),
    "run",
    `--config=${join(import.meta.dirname, "vitest.config.js")}`,
    ...given.filter((argument) => !(argument in FLAGS)),
  ],
  { cwd: root, stdio: "inherit" },
);
process.exitCode = status ?? 1;
