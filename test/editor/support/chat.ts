import { onTestFinished } from "vitest";
import { startModelServer, type Step } from "../../support/model-server";
import { openEditor, type EditorOptions } from "./editor";

export async function startModel(script: Step[]) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return {
    server,
    settings: { "etude.model.baseUrl": server.url, "etude.model.name": "scripted" },
  };
}

export async function openChat(options: EditorOptions) {
  const editor = await openEditor({ files: { "notes.txt": "" }, ...options });
  const show = (name: string) =>
    editor.page.locator(`.activitybar .action-label[aria-label^="${name}"]`).click();
  await show("Etude");
  const chat = editor.webview();
  await chat.locator("main").waitFor();
  const send = async (text: string) => {
    await chat.getByLabel("Message").fill(text);
    await chat.getByLabel("Message").press("Enter");
  };
  const idle = () => chat.getByTitle("Send (Enter)").first().waitFor();
  return { editor, chat, send, show, idle };
}
