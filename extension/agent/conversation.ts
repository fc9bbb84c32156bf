import type { Picture } from "../../robot-bridge/protocol/image";
import type { SessionEvent } from "../protocol/session";
import type { Message } from "./model/client";

/** Old pictures go this many at a time, so that a cached prompt seldom changes. */
const PICTURE_BATCH = 4;

/** What the model is sent of a session. */
export function messagesOf(events: readonly SessionEvent[]): Message[] {
  const compaction = events.findLast((event) => event.type === "compacted");
  const keepFrom = compaction?.keepFrom ?? 0;
  const messages: Message[] = [];
  // Several chat templates refuse two user messages in a row.
  const tell = (text: string, pictures: Picture[] = []): void => {
    const last = messages.at(-1);
    if (last?.role !== "user") return void messages.push({ role: "user", text, pictures });
    last.text += `\n\n${text}`;
    last.pictures = [...(last.pictures ?? []), ...pictures];
  };

  for (const event of events.slice(0, keepFrom)) if (event.type === "user") tell(event.text);
  if (compaction) tell(compaction.summary);

  // Servers take no pictures in tool messages, and no other message until every call is answered.
  let unanswered = new Set<string>();
  let pictures: Picture[] = [];
  const kept = events.slice(keepFrom);
  const count = kept.filter((event) => event.type === "tool" && event.result.pictures).length;
  let toDrop = PICTURE_BATCH * (Math.floor(count / PICTURE_BATCH) - 1);
  for (const event of kept) {
    if (event.type === "user" || event.type === "context") tell(event.text);
    if (event.type === "assistant" && (event.text || event.calls.length > 0)) {
      const { text, calls, opaque } = event;
      messages.push({ role: "assistant", text, calls, opaque });
      unanswered = new Set(calls.map(({ id }) => id));
    }
    if (event.type === "tool" && unanswered.delete(event.callId)) {
      messages.push({ role: "tool", callId: event.callId, text: event.result.text });
      if (event.result.pictures && toDrop-- <= 0) pictures.push(...event.result.pictures);
      if (unanswered.size > 0 || pictures.length === 0) continue;
      tell("The pictures from those calls, in order:", pictures);
      pictures = [];
    }
  }
  return messages;
}

/** Where a conversation may be cut without parting a call from its answer; the last keeps nothing. */
export function cutPoints(events: readonly SessionEvent[]): number[] {
  const from = events.findLast((event) => event.type === "compacted")?.keepFrom ?? 0;
  const replies = events.flatMap(({ type }, i) => (type === "assistant" && i > from ? [i] : []));
  return [...replies, events.length];
}
