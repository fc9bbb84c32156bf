import { isFault, isInputError, type ErrorInfo } from "../../robot-bridge/protocol/errors";
import type { Outcome } from "../../robot-bridge/protocol/trace";

export const EXIT = {
  ok: 0,
  /** The policy failed, erred or was stopped. */
  failed: 1,
  badInput: 2,
  /** The machinery failed, which says nothing about the policy. */
  fault: 3,
} as const;

export function exitCodeOfError({ code }: ErrorInfo): number {
  return isInputError(code) ? EXIT.badInput : isFault(code) ? EXIT.fault : EXIT.failed;
}

export function exitCodeOfRun({ outcome, error }: { outcome: Outcome; error?: ErrorInfo }): number {
  if (error && isFault(error.code)) return EXIT.fault;
  return outcome === "success" || outcome === "unjudged" ? EXIT.ok : EXIT.failed;
}
