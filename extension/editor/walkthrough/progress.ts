import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { modelName } from "../models/settings";
import type { EditorServices } from "../services";

type Milestone = "project" | "ran" | "steppedBack" | "evaluated" | "agent";

/** The walkthrough ticks a step when its key is set, and remembers that. */
export function reach(milestone: Milestone): void {
  void vscode.commands.executeCommand("setContext", `etude.reached.${milestone}`, true);
}

/** A step is done when the thing has happened, whether or not its button was pressed. */
export function trackProgress({ context, runs }: EditorServices): void {
  const { workspace, debug } = vscode;
  const noticeModel = () => modelName() && reach("agent");
  noticeModel();
  if (workspace.workspaceFolders?.some(({ uri }) => existsSync(join(uri.fsPath, "etude.json"))))
    reach("project");

  context.subscriptions.push(
    workspace.onDidChangeConfiguration(noticeModel),
    runs.onDidChange(({ job, type }) => {
      if (type !== "ended" || !(job.kind === "run" ? job.end : job.report)) return;
      reach("project");
      reach(job.kind === "run" ? "ran" : "evaluated");
    }),
    debug.registerDebugAdapterTrackerFactory("etude", {
      createDebugAdapterTracker: () => ({
        onDidSendMessage({ type, command, success }) {
          if (type === "response" && success && ["stepBack", "reverseContinue"].includes(command))
            reach("steppedBack");
        },
      }),
    }),
  );
}
