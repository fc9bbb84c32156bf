// `npm run bench [NAME...]`: runs each NAME.bench.ts here in a process of its own.
// With ETUDE_BENCH_QUICK=1 the long ones are cut short: enough to try them, not to quote them.
// A benchmark's default export returns its measures (see measure.ts).
import { build } from "esbuild";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

const here = import.meta.dirname;
process.chdir(join(here, "..", ".."));

const known = readdirSync(here)
  .filter((file) => file.endsWith(".bench.ts"))
  .map((file) => file.replace(".bench.ts", ""));
const asked = process.argv.slice(2).map((name) => name.replace(/^.*[\\/]|\.bench\.ts$/g, ""));
const unknown = asked.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(", ")}.`);
  process.exit(2);
}

execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });

async function measuresOf(name) {
  // In dist/, the bundle finds the workers and the .wasm files as the product does.
  const script = join("dist", `${name}.bench.js`);
  const results = join("dist", `${name}.bench.json`);
  const contents = `
    import { writeFileSync } from "node:fs";
    import measure from "./${name}.bench.ts";
    writeFileSync(${JSON.stringify(results)}, JSON.stringify(await measure()));
    process.exit(0);`;
  try {
    await build({
      stdin: { contents, resolveDir: here },
      outfile: script,
      bundle: true,
      packages: "external",
      platform: "node",
      target: "node20",
      format: "esm",
      logLevel: "warning",
    });
    console.error(`Measuring ${name}`);
    const { status } = spawnSync(process.execPath, [script], { stdio: ["ignore", 2, 2] });
    return status === 0 ? JSON.parse(readFileSync(results, "utf8")) : undefined;
  } finally {
    for (const file of [script, results]) rmSync(file, { force: true });
  }
}

function rowOf({ name, value, unit, atLeast, atMost, notRun }) {
  if (notRun) return [`${name}: ${notRun}`, "not run", "", "MISSED"];
  const show = (number) => `${Number(number?.toPrecision(3))}${unit === "×" ? "" : " "}${unit}`;
  const goals = [
    ...(atLeast === undefined ? [] : [`≥ ${show(atLeast)}`]),
    ...(atMost === undefined ? [] : [`≤ ${show(atMost)}`]),
  ];
  const met =
    Number.isFinite(value) && value >= (atLeast ?? -Infinity) && value <= (atMost ?? Infinity);
  return [name, show(value), goals.join(", "), !met ? "MISSED" : goals.length > 0 ? "met" : ""];
}

const rows = [["Measure", "Value", "Goal", ""]];
for (const name of asked.length > 0 ? asked : known) {
  const measures = await measuresOf(name);
  rows.push(...(measures?.map(rowOf) ?? [[name, "crashed", "", "MISSED"]]));
}

const widths = rows[0].map((_, i) => Math.max(...rows.map((row) => row[i].length)));
for (const row of rows)
  console.log(
    row
      .map((cell, i) => cell.padEnd(widths[i]))
      .join("  ")
      .trimEnd(),
  );
process.exitCode = rows.some((row) => row[3] === "MISSED") ? 1 : 0;
