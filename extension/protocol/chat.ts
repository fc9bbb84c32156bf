import { z } from "zod";
import { Place, type Activity, type Budget, type SessionEvent } from "./session";

/** An entry of the task picker. */
export interface Subject {
  id: string;
  label: string;
  instruction?: string;
}

export interface ChatStatus {
  /** What keeps the agent from working. */
  blocker?: "untrusted" | "noFolder" | "noModel";
  model: string;
  busy: boolean;
  spent: Budget;
  subjects: Subject[];
  /** Empty when the agent chooses. */
  subject: string;
}

export type ToChat =
  /** The session's events from index `from` on; they replace any that the page holds there. */
  | { type: "events"; from: number; events: SessionEvent[]; activity?: Activity }
  | { type: "status"; status: ChatStatus };

export const FromChat = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["ready", "stop", "setUpModel", "manageTrust", "openFolder"]) }),
  z.object({ type: z.literal("send"), text: z.string().trim().min(1) }),
  z.object({ type: z.literal("pick"), subject: z.string() }),
  z.object({ type: z.literal("reveal"), place: Place }),
]);
export type FromChat = z.infer<typeof FromChat>;
