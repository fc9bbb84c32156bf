// `npm run suite [-- NAME...]`: the success rates in docs/benchmarks.md, as rows of its table.
// It reads held-out seeds, so do not tune on what it prints.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

const NOISE = "{ depth: 0.002, holes: 0.01, cameraPosition: 0.002, cameraRotation: 0.002 }";
const LEAST_PASSED = 45;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    columns: { type: "string", default: "labels,empty,noisy" },
    workers: { type: "string" },
  },
});
const cli = join(import.meta.dirname, "..", "..", "dist", "cli.js");
const project = mkdtempSync(join(tmpdir(), "etude-suite-"));

function etude(...args) {
  const { stdout } = spawnSync(process.execPath, [cli, ...args, "--json"], {
    cwd: project,
    encoding: "utf8",
    maxBuffer: 1e8,
  });
  const report = JSON.parse(stdout);
  if (report.error) throw new Error(`etude ${args.join(" ")}: ${report.error.message}`);
  return report;
}

function passed(policy, task, ...options) {
  const workers = values.workers ? ["--workers", values.workers] : [];
  const { successes } = etude(
    "eval",
    policy,
    "--task",
    task,
    "--seeds",
    "heldout",
    ...workers,
    ...options,
  );
  rmSync(join(project, ".etude"), { recursive: true });
  return successes;
}

function written(name, text) {
  writeFileSync(join(project, name), text);
  return name;
}

const changed = (task, keys) => written("task.yaml", `extends: ${task}\n${keys}\n`);

/** Each gives a count, and says whether it meets its goal. */
const COLUMNS = {
  labels: [({ name, example }) => passed(example, name), (count) => count >= LEAST_PASSED],
  empty: [({ name }) => passed(written("empty.ts", ""), name), (count) => count === 0],
  noisy: [
    ({ name, example }) =>
      passed(example, changed(name, `noise: ${NOISE}`), "--perception", "rgbd"),
    () => true,
  ],
  rgbd: [
    ({ name, example }) => passed(example, name, "--perception", "rgbd"),
    (count) => count >= LEAST_PASSED,
  ],
  ur5e: [
    ({ name, example }) => passed(example, changed(name, "robot: ur5e")),
    (count) => count >= LEAST_PASSED,
  ],
};

try {
  const columns = values.columns.split(",");
  console.log(`| Task | ${columns.join(" | ")} |`);
  for (const task of etude("tasks")) {
    if (positionals.length > 0 && !positionals.includes(task.name)) continue;
    const counts = columns.map((column) => {
      if (column === "noisy" && task.name.includes(":")) return "";
      const [measure, meetsGoal] = COLUMNS[column];
      const count = measure(task);
      if (!meetsGoal(count)) process.exitCode = 1;
      return count;
    });
    console.log(`| \`${task.name}\` | ${counts.join(" | ")} |`);
  }
} finally {
  rmSync(project, { recursive: true, force: true });
}
