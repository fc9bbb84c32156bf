import type { CallRecord } from "../protocol/trace";

const MOTIONS = new Set([
  "moveTo",
  "moveLinear",
  "moveBy",
  "movePath",
  "moveJoints",
  "moveTogether",
  "followJoints",
  "home",
  "openGripper",
  "closeGripper",
]);

/** Whether a call of this name moves an arm or its fingers. */
export const isMotion = (call: string): boolean => MOTIONS.has(call);

/** The index of the last motion that did its job, or -1. One that failed may be tried again. */
export const lastMotionOf = (calls: Pick<CallRecord, "index" | "call" | "status">[]): number =>
  calls.findLast(({ call, status }) => isMotion(call) && status === "ok")?.index ?? -1;
