import * as vscode from "vscode";
import type { PlacedMark } from "./placement";

const LOOKS = {
  ok: { color: "etude.passedForeground" },
  failed: { color: "etude.failedForeground", background: "etude.failedLineBackground" },
  running: { color: "etude.runningForeground", background: "etude.runningLineBackground" },
  log: { color: "etude.logForeground" },
  stale: { color: "etude.staleForeground", fontStyle: "italic" },
};

/** The Testing view draws a failing seed's badge over the end of its line. */
const PAST_BADGE = { margin: "0 0 0 15ch" };

type Look = { color: string; background?: string; fontStyle?: string };

/** No gutter icon: the editor sets no breakpoint on a click where an extension has drawn one. */
function createType({ color, background, fontStyle }: Look) {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    after: { color: new vscode.ThemeColor(color), fontStyle, margin: "0 0 0 3ch" },
    ...(background && {
      backgroundColor: new vscode.ThemeColor(background),
      overviewRulerColor: new vscode.ThemeColor(color),
      overviewRulerLane: vscode.OverviewRulerLane.Center,
    }),
  });
}

/** Returns the function that draws an editor's marks. */
export function createPainter(context: vscode.ExtensionContext) {
  const types = Object.entries(LOOKS).map(([name, look]) => ({
    name,
    type: createType(look),
  }));
  context.subscriptions.push(...types.map(({ type }) => type));
  const painted = new WeakSet<vscode.TextEditor>();

  return (editor: vscode.TextEditor, placed: PlacedMark[]): void => {
    if (placed.length > 0) painted.add(editor);
    else if (!painted.delete(editor)) return;
    for (const { name, type } of types) {
      const decorations = placed
        .filter(({ mark, stale }) => (stale ? "stale" : mark.status) === name)
        .map(({ mark, line: { range }, stale }) => ({
          range: new vscode.Range(range.end, range.end),
          renderOptions: {
            after: {
              contentText: stale ? `was ${mark.text}` : mark.text,
              ...(mark.record?.blamed.length ? PAST_BADGE : {}),
            },
          },
        }));
      editor.setDecorations(type, decorations);
    }
  };
}
