import * as vscode from "vscode";
import type { SourceFile } from "../../../robot-bridge/protocol/program";
import type { Job } from "../runs/job";
import { sourceAt } from "../runs/paths";
import type { RunStore } from "../runs/store";
import { mapLines, type LineMap } from "./line-map";
import { marksOf, type Mark } from "./marks";

export interface PlacedMark {
  job: Job;
  mark: Mark;
  /** The line of the document that shows it. */
  line: vscode.TextLine;
  stale: boolean;
}

const maps = new WeakMap<
  vscode.TextDocument,
  { source: SourceFile; version: number; map: LineMap }
>();

export function openDocument(path: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(
    ({ uri }) => uri.scheme === "file" && uri.fsPath === path,
  );
}

export function lineMapOf(source: SourceFile, document: vscode.TextDocument): LineMap {
  const known = maps.get(document);
  if (known?.source === source && known.version === document.version) return known.map;
  const map = mapLines(source.text, document.getText());
  maps.set(document, { source, version: document.version, map });
  return map;
}

/** The marks of the newest job that ran a document, on the lines where they now belong. */
export function placeMarks(runs: RunStore, document: vscode.TextDocument): PlacedMark[] {
  const { scheme, fsPath } = document.uri;
  const job = scheme === "file" ? runs.latestWith(fsPath) : undefined;
  const source = job && sourceAt(job, fsPath);
  if (!source) return [];
  const map = lineMapOf(source, document);
  return marksOf(job, source.path).flatMap((mark) => {
    const moved = map(mark.line);
    if (!moved || moved.line < 1 || moved.line > document.lineCount) return [];
    return [{ job, mark, line: document.lineAt(moved.line - 1), stale: moved.changed }];
  });
}
