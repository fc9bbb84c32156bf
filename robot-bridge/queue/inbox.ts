import type { Redis } from "ioredis";
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { decode, encode } from "./codec";
import { Answer, keys } from "./format";
import type { Link } from "./link";

/** Answers to a client that died are kept this long. */
const INBOX_SECONDS = 600;
const BLOCK_MS = 5000;

export async function sendAnswer(redis: Redis, answer: Answer): Promise<void> {
  const key = keys.inbox(answer.sender.client);
  await Promise.all([
    redis.xadd(key, "*", "answer", encode(answer)),
    redis.expire(key, INBOX_SECONDS),
  ]);
}

/** One client's answers. They are read by position, so a dropped connection loses none. */
export class Inbox {
  readonly client = randomUUID();
  /** By batch. */
  readonly listeners = new Map<string, (answer: Answer) => void>();
  private readonly key = keys.inbox(this.client);
  private readonly reader: Redis;
  private position = "0";

  constructor(private readonly link: Link) {
    this.reader = link.sibling();
    void this.listen();
  }

  /** Whether Redis holds answers that have not arrived here yet. */
  async isBehind(): Promise<boolean> {
    return (await this.link.redis.xlen(this.key)) > 0;
  }

  remove(): Promise<unknown> {
    return this.link.redis.del(this.key);
  }

  private async listen(): Promise<void> {
    while (!this.link.lost.aborted) {
      // The link's own watch tells when the queue is gone for good.
      await this.read().catch(() => delay(200, undefined, { ref: false }));
    }
  }

  private async read(): Promise<void> {
    const { reader, key, position } = this;
    const streams = await reader.xread("COUNT", 100, "BLOCK", BLOCK_MS, "STREAMS", key, position);
    const entries = streams?.[0]?.[1] ?? [];
    for (const [id, [, text = ""]] of entries) {
      this.position = id;
      try {
        const answer = Answer.parse(decode(text));
        this.listeners.get(answer.sender.batch)?.(answer);
      } catch {
        // Its job counts as lost, and is sent again.
      }
    }
    if (entries.length > 0) await reader.xdel(key, ...entries.map(([id]) => id));
  }
}
