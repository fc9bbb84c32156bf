import * as vscode from "vscode";
import type { Session } from "../../agent/session";
import { FromChat, type ToChat } from "../../protocol/chat";
import type { Place } from "../../protocol/session";
import { openPage } from "../pages/page";
import type { EditorServices } from "../services";
import type { Chat } from "./chat";

/** Changes are gathered for this long, so that a fast stream costs few messages. */
const FLUSH_MS = 40;

const COMMANDS = {
  setUpModel: "etude.setUpModel",
  manageTrust: "workbench.trust.manage",
  openFolder: "vscode.openFolder",
};

async function reveal({ path, line }: Place): Promise<void> {
  const start = new vscode.Position(Math.max(0, line - 1), 0);
  const selection = new vscode.Range(start, start);
  await vscode.window.showTextDocument(vscode.Uri.file(path), { selection });
}

/** Keeps a page up to date with the chat for as long as the view exists. */
export function showChat(services: EditorServices, chat: Chat, view: vscode.WebviewView): void {
  let sent: { session?: Session; count: number; status?: string } = { count: 0 };
  let timer: NodeJS.Timeout | undefined;

  const flush = (): void => {
    timer = undefined;
    const { session, status } = chat;
    const from = session === sent.session ? sent.count : 0;
    const events = session?.events.slice(from) ?? [];
    page.post({ type: "events", from, events, activity: session?.activity });
    const statusText = JSON.stringify(status);
    if (statusText !== sent.status) page.post({ type: "status", status });
    sent = { session, count: from + events.length, status: statusText };
  };
  const schedule = (): void => void (timer ??= setTimeout(flush, FLUSH_MS));

  const page = openPage<FromChat, ToChat>(services, view.webview, {
    name: "chat",
    incoming: FromChat,
    async onMessage(message) {
      switch (message.type) {
        case "ready":
          sent = { count: 0 };
          return chat.refresh();
        case "send":
          return chat.send(message.text);
        case "pick":
          return chat.pick(message.subject);
        case "stop":
          return chat.stop();
        case "reveal":
          return reveal(message.place);
        default:
          await vscode.commands.executeCommand(COMMANDS[message.type]);
      }
    },
  });

  const refresh = () => chat.refresh();
  const tasks = vscode.workspace.createFileSystemWatcher("**/tasks/**/*.{yaml,yml}");
  const subscriptions = vscode.Disposable.from(
    page,
    tasks,
    tasks.onDidCreate(refresh),
    tasks.onDidChange(refresh),
    tasks.onDidDelete(refresh),
    chat.onDidChange(schedule),
    vscode.window.onDidChangeVisibleTextEditors(schedule),
    vscode.workspace.onDidGrantWorkspaceTrust(refresh),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("etude.model")) await refresh();
    }),
  );
  view.onDidDispose(() => {
    clearTimeout(timer);
    subscriptions.dispose();
  });
}
