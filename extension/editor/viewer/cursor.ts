import * as vscode from "vscode";

/** The one moment of one run that the editor, the viewer, the plots and the debugger all show. */
export interface Cursor {
  /** Absolute path. */
  trace: string;
  /** A call's index. If absent, the call that is under way at `timeSeconds`. */
  step?: number;
  /** If absent, the end of `step`, or of the run. */
  timeSeconds?: number;
  /** Who moved it, so that they can ignore their own move: "editor", "viewer", "debugger", … */
  source: string;
}

const moves = new vscode.EventEmitter<Cursor>();
let cursor: Cursor | undefined;

export const onDidMoveCursor = moves.event;

export const currentCursor = (): Cursor | undefined => cursor;

/** Moves the views that are open, and opens none: `etude.openTrace` does that. */
export function moveCursor(next: Cursor): void {
  cursor = { ...next, trace: vscode.Uri.file(next.trace).fsPath };
  moves.fire(cursor);
}
