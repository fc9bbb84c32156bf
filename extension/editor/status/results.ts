import * as vscode from "vscode";
import { oneLine } from "../../annotations/lines";
import { lineMapOf } from "../annotations/placement";
import { shownRunOf, type Evaluation, type Job } from "../runs/job";
import { pathOf } from "../runs/paths";
import type { RunStore } from "../runs/store";
import { summarize } from "../runs/summary";
import { withoutIcons, withoutLinks } from "../text";

async function pickTrial({ report }: Evaluation) {
  const items = (report?.results ?? [])
    .toSorted((a, b) => Number(a.outcome === "success") - Number(b.outcome === "success"))
    .map(({ seed, outcome, diagnosis, trace }) => ({
      label: `$(${outcome === "success" ? "pass" : diagnosis ? "error" : "circle-large-outline"}) Seed ${seed}`,
      description: diagnosis
        ? withoutIcons(`${diagnosis.cause} · ${diagnosis.file}:${diagnosis.line}`)
        : outcome,
      detail: diagnosis && withoutIcons(oneLine(diagnosis.message)),
      trace,
    }));
  const title = "Show a seed on the code";
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.trace;
}

/** Goes to the line to blame. Without one, says what the judge found. */
export async function showResult(runs: RunStore, job: Job): Promise<void> {
  if (job.kind === "evaluation" && job.report) {
    const trace = await pickTrial(job);
    if (trace === undefined) return;
    await runs.showTrial(job, trace);
  }
  const run = shownRunOf(job);
  const diagnosis = run?.end?.diagnosis;
  const source = job.program?.files.find(({ path }) => path === diagnosis?.file);
  const path = source ? pathOf(job, source.path) : job.policy;
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(path));

  const moved = source && diagnosis && lineMapOf(source, editor.document)(diagnosis.line);
  if (moved) {
    const { range } = editor.document.lineAt(Math.min(moved.line, editor.document.lineCount) - 1);
    editor.selection = new vscode.Selection(range.end, range.end);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    await vscode.commands.executeCommand("editor.action.showHover");
  } else if (job.kind === "run" && !job.running) {
    const { headline, details } = summarize(job);
    void vscode.window.showInformationMessage(withoutLinks([headline, ...details].join(" — ")));
  }
}
