import * as vscode from "vscode";
import { messageOf } from "../../../robot-bridge/protocol/errors";
import { calledAs } from "../../../robot-bridge/protocol/languages";
import { shownRunOf } from "../runs/job";
import type { EditorServices } from "../services";
import {
  HOVER_COMMANDS,
  hoverHtml,
  MAX_HOVER_CHARACTERS,
  PICTURE_WIDTH_UNDER_PROBLEM,
} from "./hover-html";
import { placeMarks, type PlacedMark } from "./placement";

/** Tried in turn until the hover fits. */
const PICTURE_WIDTHS = [480, 300, 160];

async function describe(
  { bridge, log }: EditorServices,
  { job, mark, stale }: PlacedMark,
  isUnderProblem: boolean,
  signal: AbortSignal,
): Promise<string> {
  const run = shownRunOf(job);
  if (run?.trace !== undefined && mark.shown) {
    try {
      for (const width of PICTURE_WIDTHS) {
        const params = { trace: run.trace, step: mark.shown.index, width };
        const html = hoverHtml(
          mark,
          run,
          stale,
          await bridge.request("picture", params, { signal }),
          isUnderProblem ? PICTURE_WIDTH_UNDER_PROBLEM : undefined,
        );
        if (html.length <= MAX_HOVER_CHARACTERS) return html;
      }
    } catch (error) {
      if (!signal.aborted) log.warn(`No picture for step ${mark.shown.index}: ${messageOf(error)}`);
    }
  }
  return hoverHtml(mark, run, stale);
}

/** Answers over a line's annotation and over the name of its call, and leaves the rest alone. */
export function createHoverProvider(services: EditorServices): vscode.HoverProvider {
  return {
    async provideHover(document, position, token) {
      const placed = placeMarks(services.runs, document).find(
        ({ line }) => line.lineNumber === position.line,
      );
      if (!placed) return undefined;
      const { end } = placed.line.range;
      const word = document.getWordRangeAtPosition(position);
      const { shown } = placed.mark;
      const onCall = word && shown && document.getText(word) === calledAs(shown);
      if (!onCall && position.isBefore(end)) return undefined;

      const cancel = new AbortController();
      token.onCancellationRequested(() => cancel.abort());
      const isUnderProblem =
        !!onCall &&
        vscode.languages.getDiagnostics(document.uri).some(({ range }) => range.contains(position));
      const html = await describe(services, placed, isUnderProblem, cancel.signal);
      const content = new vscode.MarkdownString(html);
      content.supportHtml = true;
      content.isTrusted = { enabledCommands: HOVER_COMMANDS };
      return new vscode.Hover(content, onCall ? word : new vscode.Range(end, end));
    },
  };
}
