// Apart from errors.ts, which the editor loads as it starts, before it needs zod.
import { z } from "zod";
import { CALL_ERROR_CODES, FAULT_CODES, INPUT_ERROR_CODES, POLICY_ERROR_CODES } from "./errors";

export const ErrorCode = z.enum([
  ...CALL_ERROR_CODES,
  ...POLICY_ERROR_CODES,
  ...INPUT_ERROR_CODES,
  ...FAULT_CODES,
]);
export type ErrorCode = z.infer<typeof ErrorCode>;

export const ErrorInfo = z.object({
  code: ErrorCode,
  /** The cause, without the place: that is in `file` and `line`. */
  message: z.string(),
  /** What to try next. */
  hint: z.string().optional(),
  /** The offending value. */
  value: z.unknown().optional(),
  /** Whether the arm moved before the call failed. */
  moved: z.boolean().optional(),
  /** With AMBIGUOUS: the things that matched. */
  candidates: z.array(z.unknown()).optional(),
  file: z.string().optional(),
  line: z.int().optional(),
  column: z.int().optional(),
  /** The index of the call that raised it. */
  step: z.int().optional(),
});
export type ErrorInfo = z.infer<typeof ErrorInfo>;
