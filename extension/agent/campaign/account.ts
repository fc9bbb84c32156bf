import type { Entry } from "./entries";
import type { Journal } from "./journal";

type Charge<Each> = Each extends { seconds: number } ? Omit<Each, "actor" | "seconds"> : never;

/** Writes one actor's entries. Each carries the time since the last, so a kill loses little of it. */
export class Account {
  private lastMs = performance.now();

  constructor(
    readonly journal: Journal,
    readonly actor: string,
  ) {}

  charge(entry: Charge<Entry>): void {
    const nowMs = performance.now();
    const seconds = Math.round(nowMs - this.lastMs) / 1000;
    this.lastMs = nowMs;
    this.journal.append({ ...entry, actor: this.actor, seconds });
  }
}
