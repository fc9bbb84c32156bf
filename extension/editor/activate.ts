import { dirname } from "node:path";
import * as vscode from "vscode";
import { registerAnnotations } from "./annotations";
import { createBridge } from "./bridge";
import { registerCampaign } from "./campaign";
import { registerChat } from "./chat";
import { registerDebug } from "./debug";
import { registerHistory } from "./history";
import { registerLook } from "./look";
import { registerMcp } from "./mcp";
import { registerPolicies } from "./policies";
import { registerProject } from "./project";
import { registerRobots } from "./robots";
import { RunStore } from "./runs/store";
import { registerSearch } from "./search";
import type { EditorServices } from "./services";
import { registerSkills } from "./skills";
import { registerStatus } from "./status";
import { registerTargets } from "./targets";
import { registerTasks } from "./tasks";
import { registerViewer } from "./viewer";

const FEATURES = [
  registerPolicies,
  registerAnnotations,
  registerStatus,
  registerLook,
  registerProject,
  registerViewer,
  registerDebug,
  registerHistory,
  registerRobots,
  registerTasks,
  registerMcp,
  registerSkills,
  registerSearch,
  registerCampaign,
  registerTargets,
  registerChat,
];

function projectOf(uri?: vscode.Uri): string | undefined {
  const file = uri ?? vscode.window.activeTextEditor?.document.uri;
  const owner = file && vscode.workspace.getWorkspaceFolder(file);
  if (owner) return owner.uri.fsPath;
  const beside = file?.scheme === "file" ? dirname(file.fsPath) : undefined;
  const first = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  return uri ? (beside ?? first) : (first ?? beside);
}

/** Only registers: nothing starts, shows or is written until Etude is used. */
export function activate(context: vscode.ExtensionContext): EditorServices {
  const log = vscode.window.createOutputChannel("Etude", { log: true });
  const runs = new RunStore(createBridge({ context, log }));
  context.subscriptions.push(runs, log);
  const services = { context, log, runs, bridge: runs.bridge, projectOf };
  for (const register of FEATURES) register(services);
  return services;
}
