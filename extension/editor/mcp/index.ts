import * as vscode from "vscode";
import { ETUDE_VERSION, installedPath } from "../../../robot-bridge/installation";
import { perceptionEnvironment } from "../bridge/environment";
import type { EditorServices } from "../services";

function serverFor({ uri, name }: vscode.WorkspaceFolder, isOnly: boolean) {
  const perception = vscode.workspace.getConfiguration("etude", uri).get("perception", "");
  const args = [installedPath("dist", "cli.js"), "mcp", `--project=${uri.fsPath}`];
  return new vscode.McpStdioServerDefinition(
    isOnly ? "Etude" : `Etude (${name})`,
    process.execPath,
    perception ? [...args, `--perception=${perception}`] : args,
    { ELECTRON_RUN_AS_NODE: "1" },
    ETUDE_VERSION,
  );
}

/** Offers `etude mcp` to the editor's own agents: one server for each folder. */
export function registerMcp({ context }: EditorServices): void {
  const { workspace, lm } = vscode;
  // Some editors that run VS Code's extensions lack this API.
  if (typeof lm?.registerMcpServerDefinitionProvider !== "function") return;
  const changes = new vscode.EventEmitter<void>();
  context.subscriptions.push(
    changes,
    workspace.onDidChangeWorkspaceFolders(() => changes.fire()),
    workspace.onDidGrantWorkspaceTrust(() => changes.fire()),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("etude.perception")) changes.fire();
    }),
    lm.registerMcpServerDefinitionProvider("etude", {
      onDidChangeMcpServerDefinitions: changes.event,
      provideMcpServerDefinitions() {
        const folders = workspace.isTrusted ? (workspace.workspaceFolders ?? []) : [];
        return folders.map((folder) => serverFor(folder, folders.length === 1));
      },
      // The editor stores definitions, so a key is added only as the server starts.
      async resolveMcpServerDefinition(server: vscode.McpStdioServerDefinition) {
        Object.assign(server.env, await perceptionEnvironment(context.secrets));
        return server;
      },
    }),
  );
}
