import { homedir } from "node:os";
import { resolve } from "node:path";
import * as vscode from "vscode";

/** As much of the Python extension's API as is used here. */
interface PythonApi {
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    resolveEnvironment(path: {
      path: string;
    }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  };
}

function configured(folder: vscode.Uri): string | undefined {
  const text = vscode.workspace.getConfiguration("etude.python", folder).get("interpreter", "");
  const path = text
    .trim()
    .replace(/^~(?=[\\/])/, homedir)
    .replace("${workspaceFolder}", () => folder.fsPath);
  // A bare name is a command.
  return /[\\/]/.test(path) ? resolve(folder.fsPath, path) : path || undefined;
}

async function chosenInPythonExtension(folder: vscode.Uri): Promise<string | undefined> {
  const api = await vscode.extensions.getExtension<PythonApi>("ms-python.python")?.activate();
  // The active path may be an environment's folder, or the bare "python" of no choice.
  const active = api?.environments.getActiveEnvironmentPath(folder);
  return active && (await api!.environments.resolveEnvironment(active))?.executable.uri?.fsPath;
}

/** Undefined leaves the choice to the bridge. An untrusted workspace chooses nothing. */
export async function interpreterFor(
  project: string | undefined,
  log: vscode.LogOutputChannel,
): Promise<string | undefined> {
  if (!vscode.workspace.isTrusted) return undefined;
  const { workspace, Uri } = vscode;
  // A skill's verifier works in a scratch project, outside the workspace.
  const owner =
    (project && workspace.getWorkspaceFolder(Uri.file(project))) || workspace.workspaceFolders?.[0];
  const folder = owner?.uri ?? Uri.file(project ?? homedir());
  return (
    configured(folder) ??
    chosenInPythonExtension(folder).catch((error: unknown) => {
      log.warn(`The Python extension did not name its interpreter: ${String(error)}`);
      return undefined;
    })
  );
}
