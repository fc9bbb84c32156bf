import { structuredPatch } from "diff";
import { EtudeError } from "../../../robot-bridge/protocol/errors";
import type { Edit } from "../draft";
import { describeFiles } from "../reports";

/** `text` is what the person made of the proposal, if they changed it. */
export type Decision = { accepted: true; text?: string } | { accepted: false; reason?: string };

/** Must settle once the signal aborts. */
export type Reviewer = (proposal: Edit, signal: AbortSignal) => Promise<Decision>;

/** A reviewer as a draft needs it: the text to write, or a refusal that the model reads. */
export const reviewing =
  (reviewer: Reviewer, signal: AbortSignal) =>
  async (proposal: Edit): Promise<string> => {
    signal.throwIfAborted();
    const decision = await reviewer(proposal, signal);
    signal.throwIfAborted();
    if (decision.accepted) return decision.text ?? proposal.after;
    const reason = decision.reason?.trim();
    throw new EtudeError("BAD_INPUT", "The person rejected this edit, so nothing was written.", {
      hint: reason ? `Their reason: ${reason}` : "Try another way, or ask them why.",
    });
  };

/** The lines of a unified diff, without the names of the files. */
export function diffLines({ before = "", after }: Edit, context: number): string[] {
  const { hunks } = structuredPatch("", "", before, after, "", "", { context });
  return hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.filter((line) => !line.startsWith("\\")),
  ]);
}

/** A file that the model has seen comes as a diff, and any other whole. */
export const describeEdits = (edits: Edit[]): string =>
  edits
    .map((edit) =>
      edit.before === undefined
        ? `The person wrote this.\n${describeFiles({ [edit.name]: edit.after })}`
        : `The person edited ${edit.name}. Keep their changes.\n\`\`\`diff\n${diffLines(edit, 2).join("\n")}\n\`\`\``,
    )
    .join("\n");
