import * as vscode from "vscode";
import { registerCommands } from "../commands";
import type { EditorServices } from "../services";
import { Chat } from "./chat";
import { forgetKey, setUpModel } from "./model";
import { registerCorrections } from "./corrections";
import { registerSessions } from "./sessions";
import { showChat } from "./view";

export function registerChat(services: EditorServices): void {
  const { secrets, subscriptions } = services.context;
  const chat = new Chat(services);
  subscriptions.push(
    chat,
    vscode.window.registerWebviewViewProvider("etude.chat", {
      resolveWebviewView: (view) => showChat(services, chat, view),
    }),
    vscode.commands.registerCommand("etude.newChat", () => chat.reset()),
    vscode.commands.registerCommand("etude.stopAgent", () => chat.stop()),
    vscode.commands.registerCommand("etude.setUpModel", () => setUpModel(secrets)),
    vscode.commands.registerCommand("etude.forgetApiKey", () => forgetKey(secrets)),
  );
  registerCommands(services, {
    "etude.chat.acceptEdit": () => chat.reviews.accept(),
    async "etude.chat.rejectEdit"() {
      const id = chat.reviews.pending?.id;
      if (id === undefined) return;
      const prompt = "Why not? The agent reads this, and it may be empty.";
      const reason = await vscode.window.showInputBox({ title: "Reject the edit", prompt });
      if (reason !== undefined) chat.reviews.reject(reason, id);
    },
  });
  registerCorrections(services, chat);
  registerSessions(services, chat);
}
