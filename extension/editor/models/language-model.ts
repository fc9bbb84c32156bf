import * as vscode from "vscode";
import { EtudeError, messageOf } from "../../../robot-bridge/protocol/errors";
import { NO_PICTURES, parseArguments } from "../../agent/model/client";
import type { Message, ModelClient, Prompt, Reply, ReplyOptions } from "../../agent/model/client";

/** Stands in `etude.model.baseUrl` for the models that the editor itself offers. */
export const EDITOR_MODELS = "vscode";

type Chat = vscode.LanguageModelChatMessage;

/** Newer editors have it; this extension still runs in those that do not. */
const dataPart = (
  vscode as {
    LanguageModelDataPart?: { image(data: Uint8Array, mime: string): vscode.LanguageModelTextPart };
  }
).LanguageModelDataPart;

function toChat(message: Message, sendsPictures: boolean): Chat {
  const { LanguageModelChatMessage: Chat, LanguageModelTextPart: Text } = vscode;
  if (message.role === "tool")
    return Chat.User([
      new vscode.LanguageModelToolResultPart(message.callId, [new Text(message.text)]),
    ]);
  if (message.role === "assistant") {
    const calls = message.calls.map(
      ({ id, name, arguments: text }) =>
        new vscode.LanguageModelToolCallPart(id, name, parseArguments(text) ?? {}),
    );
    return Chat.Assistant([...(message.text ? [new Text(message.text)] : []), ...calls]);
  }
  const pictures = (message.pictures ?? []).map(({ base64, mimeType }) =>
    sendsPictures
      ? dataPart!.image(Buffer.from(base64, "base64"), mimeType)
      : new Text(NO_PICTURES),
  );
  return Chat.User([new Text(message.text), ...pictures]);
}

/** A model of the Language Model API, such as Copilot's. The editor asks the user for consent. */
export class EditorModel implements ModelClient {
  readonly name: string;
  readonly contextTokens: number;
  private sendsPictures = dataPart !== undefined;

  constructor(private readonly model: vscode.LanguageModelChat) {
    this.name = model.name;
    this.contextTokens = model.maxInputTokens;
  }

  static async withId(id: string): Promise<EditorModel> {
    const [model] = await vscode.lm.selectChatModels({ id });
    if (model) return new EditorModel(model);
    throw new EtudeError("NO_MODEL", `The editor offers no model "${id}".`, {
      hint: 'Sign in to its provider, or run "Etude: Set Up a Model".',
    });
  }

  async reply(prompt: Prompt, options: ReplyOptions): Promise<Reply> {
    try {
      return await this.stream(prompt, options);
    } catch (error) {
      options.signal.throwIfAborted();
      if (this.sendsPictures && /image|vision/i.test(messageOf(error))) {
        this.sendsPictures = false;
        options.onNotice(`${this.name} takes no pictures, so it gets only the text from here on.`);
        return this.reply(prompt, options);
      }
      const refused = error instanceof vscode.LanguageModelError && error.code === "NoPermissions";
      throw new EtudeError("MODEL_ERROR", `${this.name} failed: ${messageOf(error)}`, {
        hint: refused ? "Allow Etude to use it, under Accounts." : undefined,
      });
    }
  }

  private async stream(
    { system, messages, tools }: Prompt,
    { signal, onText }: ReplyOptions,
  ): Promise<Reply> {
    signal.throwIfAborted();
    const cancellation = new vscode.CancellationTokenSource();
    const cancel = (): void => cancellation.cancel();
    signal.addEventListener("abort", cancel);
    try {
      const { stream } = await this.model.sendRequest(
        // This API has no system role.
        [
          vscode.LanguageModelChatMessage.User(system),
          ...messages.map((message) => toChat(message, this.sendsPictures)),
        ],
        {
          justification: "Etude's agent writes and repairs robot policies.",
          tools: tools.map(({ name, description, parameters }) => ({
            name,
            description,
            inputSchema: parameters,
          })),
        },
        cancellation.token,
      );
      const reply: Reply = { text: "", calls: [], truncated: false };
      for await (const part of stream) {
        if (part instanceof vscode.LanguageModelTextPart) onText((reply.text += part.value));
        if (part instanceof vscode.LanguageModelToolCallPart)
          reply.calls.push({
            id: part.callId,
            name: part.name,
            arguments: JSON.stringify(part.input),
          });
      }
      signal.throwIfAborted();
      return reply;
    } finally {
      signal.removeEventListener("abort", cancel);
      cancellation.dispose();
    }
  }
}
