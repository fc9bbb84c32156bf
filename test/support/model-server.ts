import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

/** One answer of the scripted model. */
export interface Turn {
  /** A list is streamed piece by piece, and a promise in it holds the stream back. */
  text?: string | (string | Promise<unknown>)[];
  calls?: [name: string, input?: object | string][];
  finish?: string;
  /** In place of the above: chunks as they are, or raw lines. */
  chunks?: (object | string)[];
  /** In place of a stream. */
  error?: { status: number; body: unknown };
  /** What happens after the chunks; a clean end by default. */
  end?: "drop" | "hang";
}

export type Step = Turn | ((request: any) => Turn | Promise<Turn>);

export const delta = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});

/** What a strict server would refuse in a history. */
function complaintAbout(messages: any[]): string | undefined {
  const open = new Set<string>();
  for (const { role, content, tool_calls = [], tool_call_id } of messages) {
    if (role === "tool" && typeof content !== "string") return "a tool message holds only text";
    if (role === "tool" ? !open.delete(tool_call_id) : open.size > 0) return "unmatched tool call";
    for (const call of tool_calls) {
      if (call.type !== "function" || open.has(call.id)) return "malformed tool call";
      JSON.parse(call.function.arguments);
      open.add(call.id);
    }
  }
  return open.size > 0 ? "unanswered tool call" : undefined;
}

function sendJson(response: ServerResponse, status: number, body: unknown) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

async function stream(response: ServerResponse, turn: Turn, id: number, promptTokens: number) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (chunk: object | string) =>
    new Promise((resolve) =>
      response.write(
        typeof chunk === "string" ? chunk : `data: ${JSON.stringify(chunk)}\n\n`,
        resolve,
      ),
    );
  for (const chunk of turn.chunks ?? []) await send(chunk);
  for (const piece of [turn.text ?? []].flat())
    await (typeof piece === "string" ? send(delta({ content: piece })) : piece);
  for (const [index, [name, input = {}]] of (turn.calls ?? []).entries()) {
    const text = typeof input === "string" ? input : JSON.stringify(input);
    const half = Math.floor(text.length / 2);
    const start = { name, arguments: text.slice(0, half) };
    await send(delta({ tool_calls: [{ index, id: `call_${id}_${index}`, function: start }] }));
    await send(delta({ tool_calls: [{ index, function: { arguments: text.slice(half) } }] }));
  }
  if (turn.end === "drop") response.destroy();
  if (turn.end) return;
  if (!turn.chunks) {
    await send(delta({}, turn.finish ?? (turn.calls ? "tool_calls" : "stop")));
    await send({ choices: [], usage: { prompt_tokens: promptTokens, completion_tokens: 50 } });
  }
  response.end("data: [DONE]\n\n");
}

/** An OpenAI-compatible server on loopback that answers from a script, which tests may add to. */
export async function startModelServer(script: Step[] = []) {
  const requests: any[] = [];
  const authorizations: (string | undefined)[] = [];
  const server = createServer(async (request, response) => {
    authorizations.push(request.headers.authorization);
    if (request.url === "/v1/models")
      return sendJson(response, 200, { data: [{ id: "scripted" }] });
    const text = Buffer.concat(await request.toArray()).toString();
    const body = JSON.parse(text);
    requests.push(body);
    const step = script.shift();
    const message =
      complaintAbout(body.messages ?? []) ?? (step ? undefined : "the script has ended");
    if (message) return sendJson(response, 400, { error: { message } });
    const turn = typeof step === "function" ? await step(body) : step!;
    if (turn.error) return sendJson(response, turn.error.status, turn.error.body);
    const length = text.replace(/base64,[^"]*/g, "x".repeat(2000)).length;
    await stream(response, turn, requests.length, Math.ceil(length / 4));
  });
  // On a slow machine a client may reuse a connection just as its idle time runs out.
  server.keepAliveTimeout = 0;
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    script,
    requests,
    authorizations,
    /** The tool results in the latest request. */
    get results(): string[] {
      return requests
        .at(-1)
        .messages.flatMap((each: any) => (each.role === "tool" ? each.content : []));
    },
    close() {
      server.closeAllConnections();
      return new Promise<void>((resolve) => server.close(() => resolve()));
    },
  };
}
