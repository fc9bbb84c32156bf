import * as vscode from "vscode";
import { EtudeError } from "../../../robot-bridge/protocol/errors";
import type { Bridge, Params } from "../../../robot-bridge/protocol/requests";
import { registerCommands } from "../commands";
import { choicesOf, pickTask, type Choices } from "../policies/choices";
import { isPolicy } from "../policies/documents";
import { sceneParams } from "../policies/launch";
import type { EditorServices } from "../services";
import { lookPage } from "./page";

/** The scene of a policy, or of a task file itself. */
function sceneOf(services: EditorServices, document?: vscode.TextDocument): Choices {
  if (document && isPolicy(document)) return choicesOf(services, document);
  const isTask =
    document?.uri.scheme === "file" &&
    document.languageId === "yaml" &&
    /^instruction:/m.test(document.getText());
  return isTask ? { task: document.uri.fsPath } : {};
}

async function lookThroughEveryCamera(bridge: Bridge, params: Params<"look">): Promise<string> {
  const first = await bridge.request("look", params);
  const others = first.cameras.filter((camera) => camera !== first.picture.camera);
  const rest = await Promise.all(
    others.map((camera) => bridge.request("look", { ...params, camera })),
  );
  return lookPage([first, ...rest]);
}

export function registerLook(services: EditorServices): void {
  let panel: vscode.WebviewPanel | undefined;
  const show = (html: string) => {
    if (!panel) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      panel = vscode.window.createWebviewPanel("etude.scene", "Scene", beside);
      panel.onDidDispose(() => (panel = undefined));
    }
    panel.webview.html = html;
    panel.reveal(undefined, true);
  };

  registerCommands(services, {
    "etude.look": async (uri?: unknown) => {
      const document =
        uri instanceof vscode.Uri
          ? await vscode.workspace.openTextDocument(uri)
          : vscode.window.activeTextEditor?.document;
      const project = services.projectOf(document?.uri);
      if (project === undefined) throw new EtudeError("BAD_INPUT", "Open a folder first.");
      const { task = await pickTask(services, project), seed } = sceneOf(services, document);
      if (task === undefined) return;
      const params = { ...(await sceneParams(project, task)), seed };
      const progress = { location: vscode.ProgressLocation.Window, title: "Looking at the scene" };
      show(
        await vscode.window.withProgress(progress, () =>
          lookThroughEveryCamera(services.bridge, params),
        ),
      );
    },
  });
}
