import * as vscode from "vscode";
import type { EditorServices } from "../services";
import { Chat } from "./chat";
import { forgetKey, setUpModel } from "./model";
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
}
