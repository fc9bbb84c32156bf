import * as vscode from "vscode";
import { registerCommands } from "../commands";
import { once } from "../once";
import type { EditorServices } from "../services";
import type { Subject } from "./content";

export function registerSkills(services: EditorServices): void {
  const changes = new vscode.EventEmitter<void>();
  const shelf = once(async () =>
    (await import("./shelf")).openShelf(services, () => changes.fire()),
  );
  services.context.subscriptions.push(
    changes,
    vscode.window.registerTreeDataProvider<vscode.TreeItem>("etude.skills", {
      onDidChangeTreeData: changes.event,
      getTreeItem: (item) => item,
      getChildren: async () => (await shelf()).items(),
    }),
  );
  registerCommands(services, {
    "etude.skills.open": async (subject?: Subject, project?: string) =>
      (await shelf()).open(subject, project),
    "etude.skills.verifyAll": async () => (await shelf()).verifyAll(),
    "etude.skills.import": async () => (await shelf()).import(),
    "etude.skills.snapshot": async () => (await shelf()).snapshot(),
  });
}
