import * as vscode from "vscode";
import { diffLines, type Decision, type Reviewer } from "../../agent/sessions/review";
import type { PendingEdit } from "../../protocol/chat";
import { ScratchFiles } from "./scratch";

const PROPOSALS = "etude-edit";
const VERSIONS = "etude-checkpoint";

interface Open extends PendingEdit {
  left: vscode.Uri;
  right: vscode.Uri;
  after: string;
  decide(decision: Decision): void;
}

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

const documentAt = (uri: vscode.Uri) =>
  vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());

async function closeTabs(isOurs: (modified: vscode.Uri) => boolean): Promise<void> {
  const { tabGroups } = vscode.window;
  const tabs = tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputTextDiff && isOurs(input.modified));
  await tabGroups.close(tabs, true);
}

/** Shows a proposed edit in the diff editor. The policy file is untouched until it is accepted. */
export class Reviews implements vscode.Disposable {
  private readonly proposals = new ScratchFiles(PROPOSALS);
  private readonly versions = new ScratchFiles(VERSIONS);
  private readonly registration = vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(PROPOSALS, this.proposals),
    vscode.workspace.registerFileSystemProvider(VERSIONS, this.versions, { isReadonly: true }),
  );
  private open: Open | undefined;
  private count = 0;

  constructor(private readonly onChange: () => void) {
    // The editor brings back the tabs of before a reload, whose texts are gone.
    closeTabs(({ scheme }) => scheme === PROPOSALS || scheme === VERSIONS).then(
      undefined,
      () => {},
    );
  }

  get pending(): PendingEdit | undefined {
    if (!this.open) return undefined;
    const { id, name, isNew, diff } = this.open;
    return { id, name, isNew, diff };
  }

  readonly ask: Reviewer = async (edit, signal) => {
    const { name, before, after } = edit;
    const left = this.proposals.add(name, before ?? "", { readOnly: true });
    const right = this.proposals.add(name, after, { readOnly: false });
    const decided = new Promise<Decision>((decide) => {
      const about = {
        id: ++this.count,
        name,
        isNew: before === undefined,
        diff: diffLines(edit, 1),
      };
      this.setOpen({ ...about, left, right, after, decide });
    });
    const withdraw = () => this.reject("");
    signal.addEventListener("abort", withdraw);
    // The panel shows the diff too, so a review does not hang on this.
    const shown = this.show(true).catch(() => {});
    const decision = await decided;
    signal.removeEventListener("abort", withdraw);
    this.setOpen(undefined);
    const tidied = shown.then(() => this.tidy(left, right)).catch(() => {});
    if (!signal.aborted) await tidied;
    return decision;
  };

  async show(preserveFocus = false): Promise<void> {
    if (!this.open) return;
    const { left, right, name } = this.open;
    const options = { preserveFocus, preview: false };
    await vscode.commands.executeCommand("vscode.diff", left, right, `${name} (proposed)`, options);
  }

  /** Takes the right side as it stands, saved or not. `id` guards against a click on an older edit. */
  accept(id = this.open?.id): void {
    const { open } = this;
    if (!open || open.id !== id) return;
    const text =
      documentAt(open.right)?.getText() ??
      Buffer.from(this.proposals.readFile(open.right)).toString();
    open.decide({ accepted: true, text: withLf(text) === withLf(open.after) ? undefined : text });
  }

  reject(reason: string, id = this.open?.id): void {
    if (this.open?.id === id) this.open?.decide({ accepted: false, reason });
  }

  async compare(name: string, before: string, after: string, title: string): Promise<void> {
    const sides = [before, after].map((text) => this.versions.add(name, text, { readOnly: true }));
    await vscode.commands.executeCommand("vscode.diff", ...sides, title);
  }

  dispose(): void {
    this.registration.dispose();
  }

  private setOpen(open: Open | undefined): void {
    this.open = open;
    void vscode.commands.executeCommand("setContext", "etude.editPending", open !== undefined);
    this.onChange();
  }

  private async tidy(left: vscode.Uri, right: vscode.Uri): Promise<void> {
    // A tab with unsaved text would ask before it closes.
    if (documentAt(right)?.isDirty) await documentAt(right)?.save();
    await closeTabs((uri) => uri.toString() === right.toString());
    for (const uri of [left, right]) this.proposals.delete(uri);
  }
}
