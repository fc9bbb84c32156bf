import type OpenAI from "openai";
import { z } from "zod";
import type { ToolCall } from "../../protocol/session";
import { NO_PICTURES, parseArguments, type Message, type Prompt, type Reply } from "./client";

type Item = OpenAI.Responses.ResponseInputItem;

const Output = z.looseObject({
  type: z.string(),
  call_id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.string().optional(),
  encrypted_content: z.string().nullish(),
});

const Event = z.object({
  type: z.string(),
  delta: z.unknown().optional(),
  item: Output.optional(),
  message: z.string().optional(),
  response: z
    .object({
      error: z.object({ message: z.string() }).nullish(),
      usage: z.object({ input_tokens: z.int(), output_tokens: z.int() }).nullish(),
    })
    .optional(),
});

/** Builds a reply from the events of a Responses stream. */
export class ResponseBuilder {
  text = "";
  private readonly calls: ToolCall[] = [];
  private readonly reasoning: unknown[] = [];
  private end: Pick<Reply, "truncated" | "usage"> | undefined;

  add(data: unknown): void {
    const { type, delta, item, message, response } = Event.parse(data);
    if (type === "error" || type === "response.failed")
      throw new Error(message ?? response?.error?.message ?? "the response failed");
    if (type === "response.output_text.delta" || type === "response.refusal.delta")
      this.text += String(delta);
    if (type === "response.output_item.done" && item?.type === "function_call")
      this.calls.push({
        id: item.call_id ?? "",
        name: item.name ?? "",
        arguments: item.arguments ?? "",
      });
    // Nothing is stored on the server, so the model's reasoning must travel with the history.
    if (type === "response.output_item.done" && item?.encrypted_content) this.reasoning.push(item);
    if (type === "response.completed" || type === "response.incomplete") {
      const usage = response?.usage ?? undefined;
      this.end = {
        truncated: type === "response.incomplete",
        usage: usage && {
          inputTokens: usage.input_tokens,
          outputTokens: usage.output_tokens,
          estimated: false,
        },
      };
    }
  }

  build(): Reply {
    if (!this.end) throw new Error("the reply broke off before its end");
    const opaque = this.reasoning.length > 0 ? { responseItems: this.reasoning } : undefined;
    return { text: this.text, calls: this.calls, opaque, ...this.end };
  }
}

function itemsOf(message: Message, sendsPictures: boolean): Item[] {
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  if (message.role === "assistant") {
    return [
      ...((message.opaque?.responseItems ?? []) as Item[]),
      ...(message.text ? [{ role: "assistant" as const, content: message.text }] : []),
      ...message.calls.map(({ id, name, arguments: text }): Item => ({
        type: "function_call",
        call_id: id,
        name,
        arguments: JSON.stringify(parseArguments(text) ?? {}),
      })),
    ];
  }
  const { text, pictures = [] } = message;
  if (pictures.length > 0 && !sendsPictures)
    return [{ role: "user", content: `${text}\n\n${NO_PICTURES}` }];
  const images = pictures.map(({ mimeType, base64 }) => ({
    type: "input_image" as const,
    detail: "auto" as const,
    image_url: `data:${mimeType};base64,${base64}`,
  }));
  return [{ role: "user", content: [{ type: "input_text", text }, ...images] }];
}

export function responsesRequest(
  model: string,
  { system, messages, tools }: Prompt,
  { sendsPictures, keepsReasoning }: { sendsPictures: boolean; keepsReasoning: boolean },
): OpenAI.Responses.ResponseCreateParamsStreaming {
  return {
    model,
    stream: true,
    store: false,
    ...(keepsReasoning && { include: ["reasoning.encrypted_content"] }),
    instructions: system,
    input: messages.flatMap((message) => itemsOf(message, sendsPictures)),
    tools: tools.map((tool) => ({ type: "function", strict: false, ...tool })),
  };
}
