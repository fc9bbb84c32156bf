import {
  describeRecord,
  lineRecords,
  type LineRecord,
} from "../../../robot-bridge/history/line-records";
import { calledAs } from "../../../robot-bridge/protocol/languages";
import { annotateLines, oneLine, type LineAnnotation } from "../../annotations/lines";
import { shownRunOf, type Job } from "../runs/job";

/** What the editor shows on a line, which is numbered as it was when it ran. */
export interface Mark extends Omit<LineAnnotation, "status"> {
  status: LineAnnotation["status"] | "running";
  /** How the line fared over an evaluation's seeds. */
  record?: LineRecord;
}

/** `file` is relative to the program's root. */
export function marksOf(job: Job, file: string): Mark[] {
  const run = shownRunOf(job);
  const marks = new Map<number, Mark>();
  const at = (line: number): Mark => {
    if (!marks.has(line))
      marks.set(line, { file, line, status: "log", text: "", calls: [], logs: [] });
    return marks.get(line)!;
  };

  for (const annotation of run ? annotateLines(run) : [])
    if (annotation.file === file) Object.assign(at(annotation.line), annotation);

  for (const { call, stack } of run?.pending ?? []) {
    for (const frame of stack.filter((frame) => frame.file === file)) {
      const mark = at(frame.line);
      const pass = frame.loops.at(-1)?.iteration;
      mark.status = "running";
      mark.text = `▸ ${calledAs({ call, stack })}…${pass === undefined ? "" : ` · pass ${pass}`}`;
    }
  }

  if (job.kind === "run") return [...marks.values()];

  const trials = job.trials.filter(({ seed }) => job.visits.has(seed));
  const records = lineRecords(trials, job.visits).filter((record) => record.file === file);
  const chosenSeed = job.isSampleChosen ? run?.header?.seed : undefined;
  for (const record of records) {
    const mark = at(record.line);
    const own = chosenSeed !== undefined && mark.text ? ` │ seed ${chosenSeed}: ${mark.text}` : "";
    mark.record = record;
    mark.status = record.blamed.length > 0 ? "failed" : record.stumbled.length > 0 ? "log" : "ok";
    mark.text = `${oneLine(describeRecord(record))}${own}`;
  }
  // What one seed printed would pass for the output of them all.
  return [...marks.values()].filter(({ record }) => record || chosenSeed !== undefined);
}
