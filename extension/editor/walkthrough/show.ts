import * as vscode from "vscode";

/** The folder that a walkthrough has just made a project in, and which is about to open. */
const PENDING = "walkthrough.folder";

export const showWalkthrough = ({ extension }: vscode.ExtensionContext, step?: string) =>
  vscode.commands.executeCommand("workbench.action.openWalkthrough", {
    category: `${extension.id}#start`,
    step,
  });

export const continueIn = ({ globalState }: vscode.ExtensionContext, folder: vscode.Uri) =>
  globalState.update(PENDING, folder.fsPath);

/** Opening a folder reloads the window, which loses the walkthrough's tab. */
export async function resumeWalkthrough(context: vscode.ExtensionContext): Promise<void> {
  const pending = context.globalState.get<string>(PENDING);
  if (!vscode.workspace.workspaceFolders?.some(({ uri }) => uri.fsPath === pending)) return;
  await context.globalState.update(PENDING, undefined);
  await showWalkthrough(context, "run");
}
