import * as vscode from "vscode";
import type { PlacedMark } from "./placement";

const LOOKS = {
  ok: { color: "etude.passedForeground", gutter: "passed" },
  failed: {
    color: "etude.failedForeground",
    gutter: "failed",
    background: "etude.failedLineBackground",
  },
  running: {
    color: "etude.runningForeground",
    gutter: "running",
    background: "etude.runningLineBackground",
  },
  log: { color: "etude.logForeground" },
  stale: { color: "etude.staleForeground", gutter: "stale", fontStyle: "italic" },
};

type Look = { color: string; gutter?: string; background?: string; fontStyle?: string };

function createType(
  context: vscode.ExtensionContext,
  { color, gutter, background, fontStyle }: Look,
) {
  const icon = (theme: string) =>
    gutter
      ? {
          gutterIconPath: vscode.Uri.joinPath(
            context.extensionUri,
            "media",
            "gutter",
            `${gutter}-${theme}.svg`,
          ),
        }
      : {};
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    after: { color: new vscode.ThemeColor(color), fontStyle, margin: "0 0 0 3ch" },
    light: icon("light"),
    dark: icon("dark"),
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
    type: createType(context, look),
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
          renderOptions: { after: { contentText: stale ? `was ${mark.text}` : mark.text } },
        }));
      editor.setDecorations(type, decorations);
    }
  };
}
