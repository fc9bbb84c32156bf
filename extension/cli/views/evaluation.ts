import type { Result } from "../../../robot-bridge/protocol/requests";
import { plural } from "../../../robot-bridge/protocol/text";
import { displayPath, hanging, printableLine, wrap, type Terminal } from "../terminal";
import { field, heading, pathField, perceptionField, traceCommand } from "./fields";

/** Never rounds up to 100% or down to 0%. */
function percent(rate: number): string {
  const whole = Math.round(rate * 100);
  return `${rate > 0 && rate < 1 ? Math.min(99, Math.max(1, whole)) : whole}%`;
}

/** "1-3, 7" for rising seeds, as `--seeds` takes them. */
function ranges(seeds: number[]): string {
  const all = new Set(seeds);
  const ends = seeds.filter((seed) => !all.has(seed + 1));
  return seeds
    .filter((seed) => !all.has(seed - 1))
    .map((start, i) => (start === ends[i] ? start : `${start}-${ends[i]}`))
    .join(", ");
}

export function showEvaluation(
  report: Result<"evaluate">,
  { policy, minRate = 0 }: { policy: string; minRate?: number },
  terminal: Terminal,
): string[] {
  const { colors, columns } = terminal;
  const { successes, trials, rate, interval, failures, results, reportFile, heldoutBefore } =
    report;
  const marks = results.map(({ outcome }, i) => {
    const mark = outcome === "success" ? colors.green("✓") : colors.red("✗");
    return i % 10 === 9 ? `${mark} ` : mark;
  });
  const paint = successes === trials ? colors.green : successes === 0 ? colors.red : colors.yellow;
  const score = colors.bold(paint(`${successes} of ${trials} passed (${percent(rate)})`));
  const worst = results.find(({ seed }) => seed === failures[0]?.seeds[0]);

  return [
    ...heading(policy, `${report.task} · ${report.seeds} seeds`, "", terminal),
    "",
    ...wrap(marks.join(""), columns),
    ...wrap(`${score} · 95% interval ${interval.map(percent).join(" to ")}`, columns),
    ...(rate < minRate ? wrap(colors.red(`That is below --min-rate ${minRate}.`), columns) : []),
    "",
    ...failures.flatMap(({ cause, file, line, seeds, message }) => [
      ...hanging(
        `${colors.red("✗")} `,
        [
          colors.bold(`${cause} at ${printableLine(file)}:${line}`) +
            ` · ${plural(seeds.length, "seed")}: ${ranges(seeds)}`,
          `${colors.dim(`Seed ${seeds[0]}:`)} ${printableLine(message)}`,
        ].join("\n"),
        columns,
      ),
      "",
    ]),
    ...(heldoutBefore === undefined
      ? []
      : field("Held out", `${plural(heldoutBefore, "earlier use")} of these seeds`, terminal)),
    ...perceptionField(report.perception, terminal),
    ...(reportFile ? pathField("Report", displayPath(reportFile), terminal) : []),
    ...(worst ? pathField("A failure", traceCommand(displayPath(worst.trace)), terminal) : []),
  ];
}
