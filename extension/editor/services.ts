import type * as vscode from "vscode";
import type { Bridge } from "../../robot-bridge/protocol/requests";
import type { RunStore } from "./runs/store";

/** What every feature of the extension is given. */
export interface EditorServices {
  context: vscode.ExtensionContext;
  /**
   * Starts on first use, and refuses in an untrusted workspace. Every `run` and `evaluate` request
   * enters `runs`, and so annotates the editor, whoever makes it.
   */
  bridge: Bridge;
  runs: RunStore;
  log: vscode.LogOutputChannel;
  /** The project folder of a file; without one, that of the active editor or the first folder. */
  projectOf(uri?: vscode.Uri): string | undefined;
}
