import * as vscode from "vscode";
import type { EditorServices } from "../services";

interface TypeScriptExtension {
  getAPI(version: 0): { configurePlugin(name: string, configuration: object): void } | undefined;
}

/** Tells the plugin in the TypeScript server that it need not say how to start Etude. */
export function registerLanguagePlugin({ context, log }: EditorServices): void {
  const [{ name }] = context.extension.packageJSON.contributes.typescriptServerPlugins;
  const tell = async () => {
    const typescript = await vscode.extensions
      .getExtension<TypeScriptExtension>("vscode.typescript-language-features")
      ?.activate();
    typescript?.getAPI(0)?.configurePlugin(name, { isActive: true });
  };
  let isTold = false;
  const notice = ({ languageId }: vscode.TextDocument) => {
    if (isTold || languageId !== "typescript") return;
    isTold = true;
    tell().catch((error) => log.warn(`The TypeScript server was not reached: ${error}`));
  };
  vscode.workspace.textDocuments.forEach(notice);
  context.subscriptions.push(vscode.workspace.onDidOpenTextDocument(notice));
}
