import { formatError, type ErrorInfo } from "../../../robot-bridge/protocol/errors";
import type { Result } from "../../../robot-bridge/protocol/requests";
import { plural } from "../../../robot-bridge/protocol/text";
import { displayPath, hanging, printable, printableLine, wrap, type Terminal } from "../terminal";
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

/** "debug seeds", "seed 10 (held out)" or "seeds 49-53 (2 held out)". */
function describeSeeds({ seeds: asked, results }: Result<"evaluate">, heldout: number[]): string {
  if (/^[a-z][a-z_ -]*$/i.test(asked)) return `${asked} seeds`;
  const seeds = results.map(({ seed }) => seed);
  const count = seeds.filter((seed) => heldout.includes(seed)).length;
  const note = count === 0 ? "" : count === seeds.length ? " (held out)" : ` (${count} held out)`;
  return `${seeds.length === 1 ? "seed" : "seeds"} ${ranges(seeds)}${note}`;
}

interface Circumstances {
  policy: string;
  minRate?: number;
  /** The task's held-out seeds. */
  heldout: number[];
  compileError?: ErrorInfo;
}

export function showEvaluation(
  report: Result<"evaluate">,
  { policy, minRate = 0, heldout, compileError }: Circumstances,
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
  const title = heading(policy, `${report.task} · ${describeSeeds(report, heldout)}`, "", terminal);
  const tooLow =
    rate < minRate ? wrap(colors.red(`That is below --min-rate ${minRate}.`), columns) : [];
  const saved = reportFile ? pathField("Report", displayPath(reportFile), terminal) : [];

  if (compileError)
    return [
      ...title,
      "",
      ...hanging(`${colors.red("✗")} `, colors.bold(printable(formatError(compileError))), columns),
      ...wrap(`The policy did not start, so ${score}.`, columns),
      ...tooLow,
      "",
      ...saved,
    ];
  return [
    ...title,
    "",
    ...wrap(marks.join(""), columns),
    ...wrap(`${score} · 95% interval ${interval.map(percent).join(" to ")}`, columns),
    ...tooLow,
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
    ...saved,
    ...(worst ? pathField("A failure", traceCommand(displayPath(worst.trace)), terminal) : []),
  ];
}
