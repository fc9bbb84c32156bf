// The walkthrough's buttons. Its tab has the focus, so each finds a policy and shows it alongside.
import * as vscode from "vscode";
import { isPolicy } from "../policies/documents";
import { newProject } from "../project";
import type { EditorServices } from "../services";
import { continueIn } from "./show";

const { commands, window, workspace } = vscode;
const NOT_POLICIES = "**/{node_modules,skills,types,typings,.*}/**";
const MAX_FILES = 100;

async function findPolicy(): Promise<vscode.TextDocument | undefined> {
  const shown = window.visibleTextEditors.map(({ document }) => document);
  const open = [...shown, ...workspace.textDocuments].find(isPolicy);
  if (open) return open;
  for (const pattern of ["policies/*.{ts,py}", "**/*.{ts,py}"]) {
    for (const uri of await workspace.findFiles(pattern, NOT_POLICIES, MAX_FILES)) {
      const document = await workspace.openTextDocument(uri).then(undefined, () => undefined);
      if (document && isPolicy(document)) return document;
    }
  }
  return undefined;
}

export const create = ({ context }: EditorServices) =>
  newProject(undefined, {
    column: vscode.ViewColumn.Beside,
    beforeOpening: (folder) => continueIn(context, folder),
  });

/** Undefined if there is none; the user is then offered a project. */
export async function showPolicy(services: EditorServices) {
  const policy = await findPolicy();
  if (!policy) {
    const message = "There is no policy here yet. A new project comes with one.";
    if (await window.showInformationMessage(message, "Create a Project")) await create(services);
    return undefined;
  }
  const shown = window.visibleTextEditors.find(({ document }) => document === policy);
  const viewColumn = shown?.viewColumn ?? vscode.ViewColumn.Beside;
  await window.showTextDocument(policy, { viewColumn, preview: false });
  return policy;
}

const onPolicy = (command: string) => async (services: EditorServices) => {
  const policy = await showPolicy(services);
  if (policy) await commands.executeCommand(command, policy.uri);
};

export const run = onPolicy("etude.run");
export const evaluate = onPolicy("etude.evaluate");

/** Opens the latest run over the walkthrough, with the debugger at its last call. */
export async function trace(services: EditorServices): Promise<void> {
  const { viewColumn } = window.tabGroups.activeTabGroup;
  const policy = await showPolicy(services);
  if (!policy) return;
  const latestRun = () => {
    const job = services.runs.latestOf(policy.uri.fsPath);
    return job?.kind === "run" && job.end ? job : undefined;
  };
  if (!latestRun()) await commands.executeCommand("etude.run", policy.uri);
  const { trace, calls = [] } = latestRun() ?? {};
  if (trace === undefined) return;
  const uri = vscode.Uri.file(trace);
  const options = { viewColumn, preserveFocus: true, preview: false };
  await commands.executeCommand("vscode.openWith", uri, "etude.trace", options);
  if (!(await commands.executeCommand("etude.debugTrace", uri, calls.at(-1)?.index))) return;
  const message = "The debugger is at the last call. Step back, and the arm goes back with it.";
  if (await window.showInformationMessage(message, "Step Back"))
    await commands.executeCommand("workbench.action.debug.stepBack");
}
