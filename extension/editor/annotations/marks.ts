import type { FailureGroup } from "../../../robot-bridge/protocol/reports";
import { annotateLines, oneLine, type LineAnnotation } from "../../annotations/lines";
import { shownRunOf, type Job } from "../runs/job";

/** What the editor shows on a line, which is numbered as it was when it ran. */
export interface Mark extends Omit<LineAnnotation, "status"> {
  status: LineAnnotation["status"] | "running";
  /** The failures of an evaluation that were diagnosed on this line, largest first. */
  failures: FailureGroup[];
}

/** `file` is relative to the program's root. */
export function marksOf(job: Job, file: string): Mark[] {
  const run = shownRunOf(job);
  const marks = new Map<number, Mark>();
  const at = (line: number): Mark => {
    if (!marks.has(line))
      marks.set(line, { file, line, status: "log", text: "", calls: [], logs: [], failures: [] });
    return marks.get(line)!;
  };

  for (const annotation of run ? annotateLines(run) : [])
    if (annotation.file === file) Object.assign(at(annotation.line), annotation);

  for (const { call, stack } of run?.pending ?? []) {
    for (const frame of stack.filter((frame) => frame.file === file)) {
      const mark = at(frame.line);
      const pass = frame.loops.at(-1)?.iteration;
      mark.status = "running";
      mark.text = `▸ ${call}…${pass === undefined ? "" : ` · pass ${pass}`}`;
    }
  }

  const report = job.kind === "evaluation" ? job.report : undefined;
  for (const group of report?.failures.filter((group) => group.file === file) ?? []) {
    const mark = at(group.line);
    mark.failures.push(group);
    const count = mark.failures.reduce((sum, { seeds }) => sum + seeds.length, 0);
    const causes = mark.failures.map(({ cause }) => cause).join(", ");
    mark.status = "failed";
    mark.text = `✗ ${oneLine(`${count} of ${report!.trials} seeds · ${causes}`)}`;
  }
  return [...marks.values()];
}
