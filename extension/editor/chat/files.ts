import { basename } from "node:path";
import * as vscode from "vscode";
import { EtudeError } from "../../../robot-bridge/protocol/errors";
import { diskFiles, type Files } from "../../agent/files";

/** The document of a path, if the editor holds it. */
function documentOf(path: string): vscode.TextDocument | undefined {
  const uri = vscode.Uri.file(path).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
}

/** The smallest edit, so that the cursor and the annotations of other lines stay where they are. */
function editTo(document: vscode.TextDocument, wanted: string): vscode.WorkspaceEdit {
  const lineEnd = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
  const before = document.getText().split(/(?<=\n)/);
  const after = wanted.replace(/\r?\n/g, lineEnd).split(/(?<=\n)/);
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const range = document.validateRange(new vscode.Range(head, 0, before.length - tail, 0));
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, range, after.slice(head, after.length - tail).join(""));
  return edit;
}

/** Sees unsaved text, writes through the editor so that Undo works, and shows what it wrote. */
export const editorFiles: Files = {
  async read(path) {
    const document = documentOf(path);
    return document?.isDirty ? document.getText() : diskFiles.read(path);
  },

  async write(path, text) {
    const document = documentOf(path);
    // A saved document may lag behind its file, or outlive it.
    const isLive = document?.isDirty || document?.getText() === (await diskFiles.read(path));
    if (document && isLive) {
      const applied = await vscode.workspace.applyEdit(editTo(document, text));
      if (!applied || (document.isDirty && !(await document.save())))
        throw new EtudeError("FAULT", `The editor did not save ${basename(path)}.`, {
          file: path,
          hint: "Save it yourself to see why: the disk may be full, or the file read-only.",
        });
    } else await diskFiles.write(path, text);
    const uri = vscode.Uri.file(path);
    const isShown = vscode.window.visibleTextEditors.some(
      (editor) => editor.document.uri.toString() === uri.toString(),
    );
    if (!isShown)
      await vscode.window.showTextDocument(uri, { preserveFocus: true, preview: false });
  },
};
