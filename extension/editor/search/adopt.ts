import { applyPatch, structuredPatch } from "diff";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { EtudeError } from "../../../robot-bridge/protocol/errors";
import { languageOfCode } from "../../../robot-bridge/protocol/languages";
import { isInside } from "../../agent/files";
import type { Candidate, SearchState } from "../../protocol/search";
import { editorFiles } from "../chat/files";

/** Puts a candidate in the policy's files, as edits that Undo takes back. False if declined. */
export async function adopt(project: string, state: SearchState, { changes }: Candidate) {
  const { candidates, files, policy } = state;
  const writes: [path: string, text: string][] = [];
  const conflicts: string[] = [];
  // Another candidate may have been adopted before, and have changed other files.
  for (const name of new Set(candidates.flatMap((each) => Object.keys(each.changes)))) {
    const path = join(project, dirname(policy), name);
    // The record is a file, and may have come with someone else's project.
    if (!isInside(project, path) || !languageOfCode(path))
      throw new EtudeError("BAD_INPUT", `${name} is not a policy file of this project.`);
    const start = files[name] ?? "";
    const wanted = changes[name] ?? start;
    const now = (await editorFiles.read(path)) ?? start;
    const isKnown = candidates.some((each) => (each.changes[name] ?? start) === now);
    const merged = isKnown
      ? wanted
      : applyPatch(now, structuredPatch("", "", start, wanted, "", "", { context: 0 }));
    if (merged === false) conflicts.push(name);
    if (merged !== now) writes.push([path, merged === false ? wanted : merged]);
  }
  if (conflicts.length > 0) {
    const message = `You have edited the same lines of ${conflicts.join(", ")} since the search began.`;
    if (!(await vscode.window.showWarningMessage(message, { modal: true }, "Replace My Edits")))
      return false;
  }
  for (const [path, text] of writes) await editorFiles.write(path, text);
  return true;
}
