import { z } from "zod";
import { CallRecord, CallStart, LogRecord, TraceHeader } from "./trace";

export const RunEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("started"), trace: z.string(), header: TraceHeader }),
  z.object({ type: z.literal("callStarted"), call: CallStart }),
  /** Sent once the call is in the trace file. */
  z.object({ type: z.literal("callEnded"), call: CallRecord }),
  z.object({ type: z.literal("log"), log: LogRecord }),
]);
export type RunEvent = z.infer<typeof RunEvent>;
