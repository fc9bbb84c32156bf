import { basename } from "node:path";
import * as vscode from "vscode";
import { registerCommands } from "../commands";
import { summarize } from "../runs/summary";
import type { EditorServices } from "../services";
import { withoutIcons } from "../text";
import { throttle } from "../throttle";
import { showResult } from "./results";

export function registerStatus(services: EditorServices): void {
  const { context, runs, log } = services;
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Etude";

  let wasRunning = false;
  const redraw = throttle(context, () => {
    const job = runs.jobs.find(({ running }) => running) ?? runs.jobs[0];
    const running = job?.running ?? false;
    if (running !== wasRunning)
      void vscode.commands.executeCommand("setContext", "etude.running", running);
    wasRunning = running;
    if (!job) return item.hide();
    const { icon, headline, facts, details } = summarize(job);
    item.text = `$(${icon}) ${withoutIcons(`${basename(job.policy)}: ${headline}`)}`;
    item.tooltip = [facts.join(" · "), ...details, running ? "Click to stop." : ""]
      .join("\n")
      .trim();
    item.command = running ? "etude.stop" : "etude.showResult";
    item.show();
  });

  context.subscriptions.push(
    item,
    runs.onDidChange(({ job, type }) => {
      redraw();
      if (type !== "ended") return;
      const { headline, facts } = summarize(job);
      const trace = job.kind === "run" && job.trace ? [job.trace] : [];
      log.info(`${job.policy}: ${[headline, ...facts, ...trace].join(" · ")}`);
    }),
  );
  registerCommands(services, {
    "etude.showResult": (uri?: vscode.Uri) => {
      const job = uri ? runs.latestFor(uri.fsPath) : runs.jobs[0];
      if (job) return showResult(runs, job);
      void vscode.window.showInformationMessage("Nothing has run in this window yet.");
    },
  });
}
