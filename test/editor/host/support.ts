import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { EditorServices } from "../../../extension/editor/services";

export const extension = () =>
  vscode.extensions.getExtension<EditorServices>("etude.etude-robotics")!;

export const inProject = (path: string) =>
  vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0].uri, path);

export const command = (id: string, ...args: unknown[]) =>
  vscode.commands.executeCommand<any>(id, ...args);

export function write(path: string, text: string) {
  const uri = inProject(path);
  mkdirSync(dirname(uri.fsPath), { recursive: true });
  writeFileSync(uri.fsPath, text);
  return uri;
}

export const open = async (path: string, text: string) =>
  (await vscode.window.showTextDocument(write(path, text))).document;

export async function replace(document: vscode.TextDocument, from: string, to: string) {
  const start = document.getText().indexOf(from);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(
    document.uri,
    new vscode.Range(document.positionAt(start), document.positionAt(start + from.length)),
    to,
  );
  await vscode.workspace.applyEdit(edit);
}

/** Repeats a check until it stops throwing. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + 30_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export const problems = (uri: vscode.Uri, source = "Etude") =>
  vscode.languages
    .getDiagnostics(uri)
    .filter((diagnostic) => diagnostic.source === source)
    .map(({ range, code, severity, message }) => ({
      line: range.start.line + 1,
      code,
      isError: severity === vscode.DiagnosticSeverity.Error,
      message,
    }));

export async function lenses(uri: vscode.Uri): Promise<string> {
  const found: vscode.CodeLens[] = await command("vscode.executeCodeLensProvider", uri);
  return found.map((lens) => lens.command?.title).join(" | ");
}

/** At the end of the line, where its annotation is, unless a column is given. */
export async function hover(document: vscode.TextDocument, line: number, column?: number) {
  const position = document.lineAt(line - 1).range.end.with({ character: column });
  const found: vscode.Hover[] = await command(
    "vscode.executeHoverProvider",
    document.uri,
    position,
  );
  return found
    .flatMap(({ contents }) => contents.map((content: any) => content.value))
    .join("\n")
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
}

/** The bridges that this window has started, oldest first. */
export function bridgePids() {
  const log = readFileSync(join(extension().exports.context.logUri.fsPath, "Etude.log"), "utf8");
  return [...log.matchAll(/started as process (\d+)/g)].map(([, pid]) => Number(pid));
}
