import { z } from "zod";
import type { ApiFunction } from "../policy/runtime";
import { CLOUD_MATHS } from "./cloud-maths";
import type { Primitive } from "./define";
import { describeSetup } from "./describe-setup";
import { DRIVING } from "./driving";
import { WATCHING } from "./watching";
import { closeGripper, openGripper } from "./gripping";
import { followJoints, planMove } from "./joint-paths";
import { home, moveJoints, moveTo, solveIk } from "./moving";
import { moveBy, moveLinear, movePath, moveTogether } from "./moving-straight";
import { planGrasps } from "./plan-grasps";
import { POSE_MATHS } from "./pose-maths";
import { remembered } from "./remembering";
import { locate, locateAll, observe, segment } from "./seeing";
import { check, fail, instruction, param, robotState, wait } from "./state";

/** Everything a policy may import from "etude", in the order of the reference. */
export const PRIMITIVES: Primitive[] = [
  ...[locate, locateAll, segment, observe].map((primitive: Primitive) => remembered(primitive)),
  planGrasps,
  openGripper,
  closeGripper,
  moveTo,
  moveLinear,
  moveBy,
  movePath,
  moveTogether,
  moveJoints,
  home,
  solveIk,
  planMove,
  followJoints,
  ...DRIVING,
  ...WATCHING,
  robotState,
  wait,
  instruction,
  describeSetup,
  check,
  fail,
  param,
  ...POSE_MATHS,
  ...CLOUD_MATHS,
];

export const API: ApiFunction[] = PRIMITIVES.map(({ name, kind, result }) => ({
  name,
  kind,
  resultKeys: result instanceof z.ZodObject ? Object.keys(result.shape) : [],
}));
