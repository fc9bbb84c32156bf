import { z } from "zod";
import { CallRecord } from "./trace";

/** What a list or a timeline shows of a call. */
export const CallBrief = CallRecord.pick({
  index: true,
  call: true,
  status: true,
  summary: true,
  startSeconds: true,
  endSeconds: true,
}).extend({
  /** Its stack, innermost first. */
  places: z.array(z.object({ file: z.string(), line: z.int() })).min(1),
});
export type CallBrief = z.infer<typeof CallBrief>;

export function briefOf(record: CallRecord): CallBrief {
  const { index, call, status, summary, startSeconds, endSeconds, stack } = record;
  const places = stack.map(({ file, line }) => ({ file, line }));
  return { index, call, status, summary, startSeconds, endSeconds, places };
}

/** Every call in brief, in the order written. With it, a long trace opens without reading them. */
export const Outline = z.object({ calls: z.array(CallBrief) });
export type Outline = z.infer<typeof Outline>;
