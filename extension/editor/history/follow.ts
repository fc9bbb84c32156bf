import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { messageOf } from "../../../robot-bridge/protocol/errors";
import { editorPath } from "../runs/paths";
import type { EditorServices } from "../services";
import type { DiskRuns, Listed } from "./disk";

/** Its result can be shown on the code. */
export const isShowable = ({ summary, kind, trace }: Listed): boolean =>
  summary !== undefined &&
  (kind === "run" ? trace !== undefined : summary.outcome !== "interrupted");

/** Shows on the code what other processes finish while this window is open. */
export function followOtherProcesses({ context, runs, log }: EditorServices, disk: DiskRuns): void {
  const openedAt = new Date().toISOString();
  /** Under way when last seen, or handled. */
  const states = new Map<string, "running" | "handled">();
  let showing = Promise.resolve();

  const show = async (policy: string, entry: Listed) => {
    const isBusy = runs.jobs.some((job) => job.policy === policy && job.running);
    if (vscode.workspace.isTrusted && !isBusy && existsSync(policy)) await runs.show(entry);
  };

  const onChange = () => {
    const newest = new Map<string, Listed>();
    for (const entry of disk.entries) {
      const { name, project, summary, startedAt } = entry;
      if (entry.running) states.set(name, "running");
      const isNew = states.has(name) ? states.get(name) === "running" : startedAt >= openedAt;
      if (!summary || !isNew) continue;
      states.set(name, "handled");
      const policy = editorPath(project, summary.policy);
      if (!newest.has(policy) && isShowable(entry)) newest.set(policy, entry);
    }
    for (const [policy, entry] of [...newest].reverse()) {
      if (runs.made(entry.name)) continue;
      showing = showing
        .then(() => show(policy, entry))
        .catch((error) => log.warn(`${entry.name} was not shown: ${messageOf(error)}`));
    }
  };
  context.subscriptions.push(disk.onDidChange(onChange));
}
