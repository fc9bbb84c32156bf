import { z } from "zod";
import { ErrorInfo } from "../../robot-bridge/protocol/errors";
import { Picture } from "../../robot-bridge/protocol/image";
import { Outcome } from "../../robot-bridge/protocol/trace";

export const Budget = z.object({
  /** Requests to the model. */
  turns: z.int(),
  /** Episodes run. */
  rollouts: z.int(),
  /** Sent and received, summed over all turns. */
  tokens: z.int(),
});
export type Budget = z.infer<typeof Budget>;

export const Score = z.object({
  trials: z.int(),
  successes: z.int(),
  rate: z.number(),
  interval: z.tuple([z.number(), z.number()]),
});
export type Score = z.infer<typeof Score>;

/** An absolute path, and a line that counts from 1. */
export const Place = z.object({ path: z.string(), line: z.int() });
export type Place = z.infer<typeof Place>;

export const SeedResult = z.object({
  seed: z.int(),
  /** Absent while it runs. */
  outcome: Outcome.optional(),
  cause: z.string().optional(),
  place: Place.optional(),
  trace: z.string().optional(),
});
export type SeedResult = z.infer<typeof SeedResult>;

/** What a person sees of a tool call. It never goes to a model. */
export const Card = z.object({
  status: z.enum(["running", "ok", "failed"]),
  summary: z.string(),
  place: Place.optional(),
  /** Perception read the simulator's labels. */
  oracle: z.boolean().optional(),
  seeds: z.array(SeedResult).optional(),
  findings: z.array(z.object({ text: z.string(), place: Place.optional() })).optional(),
  /** Changed lines, each starting with "+" or "-". */
  diff: z.array(z.string()).optional(),
});
export type Card = z.infer<typeof Card>;

export const ToolResult = z.object({
  /** For the model. */
  text: z.string(),
  pictures: z.array(Picture).optional(),
  /** The call was refused or broke. A policy that fails is not an error. */
  isError: z.boolean().optional(),
  card: Card,
});
export type ToolResult = z.infer<typeof ToolResult>;

/** Fields that a server wants back unchanged. */
const opaque = z.record(z.string(), z.unknown()).optional();

export const ToolCall = z.object({
  id: z.string(),
  name: z.string(),
  /** As the model sent them: usually JSON. */
  arguments: z.string(),
  opaque,
});
export type ToolCall = z.infer<typeof ToolCall>;

export const Usage = z.object({
  inputTokens: z.int(),
  outputTokens: z.int(),
  /** The server gave no count. */
  estimated: z.boolean(),
});
export type Usage = z.infer<typeof Usage>;

export const EndReason = z.enum(["done", "stopped", "turns", "rollouts", "tokens", "error"]);
export type EndReason = z.infer<typeof EndReason>;

/** A session is a list of these. The model's messages and the panel are both derived from it. */
export const SessionEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("user"), text: z.string() }),
  /** From Etude to the model: the task, the budget, what happened to the file. */
  z.object({ type: z.literal("context"), text: z.string() }),
  z.object({
    type: z.literal("assistant"),
    text: z.string(),
    calls: z.array(ToolCall),
    opaque,
    usage: Usage.optional(),
  }),
  z.object({
    type: z.literal("tool"),
    callId: z.string(),
    title: z.string(),
    result: ToolResult,
    rollouts: z.int(),
  }),
  /** From Etude to the person. */
  z.object({ type: z.literal("notice"), text: z.string(), place: Place.optional() }),
  /** `summary` stands for the model's and the tools' messages before the event at `keepFrom`. */
  z.object({ type: z.literal("compacted"), keepFrom: z.int(), summary: z.string() }),
  z.object({ type: z.literal("ended"), reason: EndReason, error: ErrorInfo.optional() }),
]);
export type SessionEvent = z.infer<typeof SessionEvent>;

/** What is under way. The next event takes its place. */
export type Activity =
  | { type: "text"; text: string }
  | { type: "tool"; title: string; card: Card }
  | { type: "waiting"; text: string };
