import { basename } from "node:path";
import * as vscode from "vscode";
import { EtudeError, errorInfoOf, formatError } from "../../../robot-bridge/protocol/errors";
import type { Search } from "../../agent/search/search";
import { FromSearch, type Candidate, type SearchState, type ToSearch } from "../../protocol/search";
import { editorFiles } from "../chat/files";
import { notifyError } from "../commands";
import { openPage, type Page } from "../pages/page";
import type { EditorServices } from "../services";
import { adopt } from "./adopt";

export const titleOf = ({ kind, entry }: SearchState): string =>
  `${kind === "tune" ? "Tune" : "Evolve"} ${basename(entry)}`;

async function addOwn(search: Search): Promise<void> {
  const { path, entry } = search.job.draft;
  const text = (await editorFiles.read(path)) ?? "";
  if (search.hasSeen({ [entry]: text }))
    throw new EtudeError(
      "BAD_INPUT",
      `Edit ${entry} first: its present text is already a candidate.`,
    );
  const answer = await vscode.window.showInputBox({
    title: `Add ${entry} as it is now`,
    prompt: "Your hypothesis, which the model will read",
    ignoreFocusOut: true,
  });
  if (answer === undefined) return;
  const { enterChecked } = await import("../../agent/search/propose");
  const about = { author: "person", hypothesis: answer.trim() || "An edit by hand" } as const;
  await enterChecked(search, search.state.candidates[0]!, about, () => text);
}

/** Shows one search, live or from its file. Closing it stops nothing. */
export class SearchPanel {
  private shown: { panel: vscode.WebviewPanel; page: Page<ToSearch> } | undefined;
  private adopted: number | undefined;

  constructor(
    private readonly services: EditorServices,
    private readonly project: string,
    private readonly state: SearchState,
    private readonly search?: Search,
  ) {}

  reveal(): void {
    if (this.shown) return this.shown.panel.reveal();
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = vscode.window.createWebviewPanel("etude.search", titleOf(this.state), place);
    const page = openPage<FromSearch, ToSearch>(this.services, panel.webview, {
      name: "search",
      incoming: FromSearch,
      onMessage: (message) =>
        this.handle(message).then(
          () => this.update(),
          (error: unknown) => notifyError(formatError(errorInfoOf(error))),
        ),
    });
    this.shown = { panel, page };
    panel.onDidDispose(() => {
      this.shown = undefined;
      page.dispose();
    });
  }

  update(): void {
    const { state, search, adopted } = this;
    const running = search !== undefined && state.ended === undefined;
    this.shown?.page.post({ state, running, open: search?.isOpen ?? false, adopted });
  }

  private async handle(message: FromSearch): Promise<void> {
    const { search, state } = this;
    if (message.type === "stop") search?.stop();
    else if (message.type === "drop") search?.drop(message.id);
    else if (message.type === "add" && search?.isOpen) await addOwn(search);
    else if (message.type === "adopt") {
      const candidate = state.candidates[message.id];
      if (candidate) await this.adopt(candidate);
    }
  }

  private async adopt(candidate: Candidate): Promise<void> {
    const { project, state } = this;
    const { workspaceState } = this.services.context;
    // The files outlive this view, so what was put in them is remembered too.
    const key = `adopted.v1:${state.startedAt}:${state.policy}`;
    const earlier = workspaceState.get<number[]>(key, []);
    if (!(await adopt(project, state, candidate, earlier))) return;
    this.adopted = candidate.id;
    await workspaceState.update(key, [...new Set([candidate.id, ...earlier])]);
  }
}
