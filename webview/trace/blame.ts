import type { CallBrief } from "../../robot-bridge/protocol/outline";
import type { Diagnosis } from "../../robot-bridge/protocol/trace";

/** A call that went well in itself shows as failed if the run's failure is blamed on it. */
export function withBlame<Call extends Pick<CallBrief, "index" | "status" | "summary">>(
  call: Call,
  diagnosis: Diagnosis | undefined,
): Call {
  if (call.status !== "ok" || call.index !== diagnosis?.step) return call;
  return { ...call, status: "failed", summary: `${diagnosis.cause} · ${call.summary}` };
}
