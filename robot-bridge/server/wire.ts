import { z } from "zod";
import { ErrorInfo } from "../protocol/errors";

/** Raised when either side could misread the other's messages. */
export const WIRE_VERSION = 1;

/** The one line that a bridge process prints once it listens. */
export const Ready = z.object({
  version: z.literal(WIRE_VERSION),
  port: z.int(),
  token: z.string(),
});
export type Ready = z.infer<typeof Ready>;

const id = z.int().nonnegative();

/** The payloads are checked against protocol/requests.ts once the method is known. */
export const ClientMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("request"), id, method: z.string(), params: z.unknown() }),
  z.object({ type: z.literal("cancel"), id }),
]);
export type ClientMessage = z.infer<typeof ClientMessage>;

export const ServerMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("event"), id, event: z.unknown() }),
  z.object({ type: z.literal("result"), id, result: z.unknown() }),
  /** Without an id if the message that it answers was unreadable. */
  z.object({ type: z.literal("error"), id: id.optional(), error: ErrorInfo }),
]);
export type ServerMessage = z.infer<typeof ServerMessage>;
