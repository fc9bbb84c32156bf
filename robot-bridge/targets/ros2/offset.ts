import { poseOf } from "../../math/pose";
import { normalizeQuat } from "../../math/rotation";
import type { Pose } from "../../protocol/geometry";
import { offsetOf } from "../../robots/tree";
import type { Offset } from "../cell";

export const poseOfOffset = (offset: Offset = {}): Pose =>
  offset.wxyz ? poseOf(offset.position ?? [0, 0, 0], normalizeQuat(offset.wxyz)) : offsetOf(offset);
