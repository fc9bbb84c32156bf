import * as vscode from "vscode";
import { EtudeError } from "../../../robot-bridge/protocol/errors";
import { registerCommands } from "../commands";
import { shownRunOf, type Job } from "../runs/job";
import type { EditorServices } from "../services";
import { columnBeside, showsWalkthrough } from "../walkthrough/layout";
import { currentCursor, moveCursor, onDidMoveCursor } from "./cursor";
import { exportTelemetry, exportTrace } from "./exports";
import { linkLines } from "./lines";
import { TracePages } from "./pages";

const VIEWER = "etude.trace";
const TELEMETRY = "etude.telemetry";
// Without it, each return to a tab would lose the orbit and the zoom.
const webviewOptions = { retainContextWhenHidden: true };

function traceOfJob(job: Job | undefined): string | undefined {
  const trace = job && shownRunOf(job)?.trace;
  return trace && vscode.Uri.file(trace).fsPath;
}

/** A path, a trace's or a policy's URI, or else whatever the user is looking at. */
function traceFor({ runs }: EditorServices, given: unknown): string {
  if (typeof given === "string") return vscode.Uri.file(given).fsPath;
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const isFile = tab instanceof vscode.TabInputCustom || tab instanceof vscode.TabInputText;
  const path = (given instanceof vscode.Uri ? given : isFile ? tab.uri : undefined)?.fsPath;
  if (path?.endsWith(".mcap")) return path;
  // What is being debugged need not be the policy's latest run.
  const isDebugging = vscode.debug.activeDebugSession?.type === "etude";
  const ownJob = path === undefined || isDebugging ? undefined : runs.latestFor(path);
  const trace = ownJob ? traceOfJob(ownJob) : (currentCursor()?.trace ?? traceOfJob(runs.jobs[0]));
  if (trace) return trace;
  throw new EtudeError("BAD_INPUT", "There is no trace to show yet.", {
    hint: "Run a policy, or open an .mcap file.",
  });
}

async function openTrace(
  { context }: EditorServices,
  pages: TracePages,
  trace: string,
  step: unknown,
): Promise<void> {
  if (typeof step === "number") moveCursor({ trace, step, source: "command" });
  // With the other traces if there are any, and so never on top of the code.
  const panels = pages.all.flatMap(({ view, ...page }) =>
    "viewColumn" in view ? { column: view.viewColumn, isOwn: page.trace === trace } : [],
  );
  const usual = (panels.find(({ isOwn }) => isOwn) ?? panels.at(-1))?.column;
  // One that lies behind the walkthrough needs its column widened again.
  const column = showsWalkthrough() ? undefined : usual;
  const showsCode = vscode.window.visibleTextEditors.length > 0;
  await vscode.commands.executeCommand("vscode.openWith", vscode.Uri.file(trace), VIEWER, {
    viewColumn: column ?? (showsCode ? columnBeside(context) : vscode.ViewColumn.Active),
  });
}

function registerTelemetry({ context, runs }: EditorServices, pages: TracePages): void {
  /** The newest run, until the cursor goes to another. */
  let trace: string | undefined;
  let show: ((trace: string) => void) | undefined;
  const choose = (next: string | undefined) => {
    trace = next;
    if (trace !== undefined) show?.(trace);
  };
  const started = new WeakSet<Job>();
  const provider: vscode.WebviewViewProvider = {
    async resolveWebviewView(view) {
      const page = await pages.add(view, "telemetry");
      show = (next) => page.show(next);
      view.onDidDispose(() => (show = undefined));
      choose(trace);
    },
  };
  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(TELEMETRY, provider),
    onDidMoveCursor((cursor) => choose(cursor.trace)),
    runs.onDidChange(({ job, type }) => {
      if (type === "removed" || started.has(job) || !traceOfJob(job)) return;
      started.add(job);
      choose(traceOfJob(job));
    }),
  );
}

export function registerViewer(services: EditorServices): void {
  const pages = new TracePages(services);
  const viewer: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri) => ({ uri, dispose() {} }),
    async resolveCustomEditor({ uri }, panel) {
      const page = await pages.add(panel, "trace");
      page.show(uri.fsPath);
      panel.onDidChangeViewState(() => panel.active && page.claimCursor());
    },
  };
  services.context.subscriptions.push(
    pages,
    vscode.window.registerCustomEditorProvider(VIEWER, viewer, { webviewOptions }),
  );
  registerTelemetry(services, pages);
  linkLines(services, pages);
  registerCommands(services, {
    "etude.openTrace": (given: unknown, step: unknown) =>
      openTrace(services, pages, traceFor(services, given), step),
    "etude.showTelemetry": () => vscode.commands.executeCommand(`${TELEMETRY}.focus`),
    "etude.exportTelemetry": (given: unknown) =>
      exportTelemetry(services, traceFor(services, given)),
    "etude.exportTrace": (given: unknown) => exportTrace(services, traceFor(services, given)),
  });
}
