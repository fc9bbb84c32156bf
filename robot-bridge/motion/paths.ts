import { interpolate } from "../math/pose";
import { angleBetween, rotate } from "../math/rotation";
import { distance } from "../math/vec";
import { EtudeError } from "../protocol/errors";
import type { Pose } from "../protocol/geometry";
import { coordinates, degrees, millimetres } from "../protocol/text";
import type { Chain } from "./chain";
import { jointDistance, refineIk, solveIk, type IkResult } from "./ik";

/** Closely spaced joint positions, from where the arm is to where it should be. */
export type JointPath = number[][];

const STEP_METERS = 0.015;
const STEP_RADIANS = 0.08;
/** More than this between neighbouring points of a line is a flip through a singularity. */
const MAX_JOINT_JUMP = 0.5;

export function jointLine(from: number[], to: number[]): JointPath {
  const steps = Math.max(2, Math.ceil(jointDistance(from, to) / STEP_RADIANS));
  return Array.from({ length: steps + 1 }, (_, step) =>
    from.map((value, joint) => value + ((to[joint]! - value) * step) / steps),
  );
}

/** As much of the straight line to `goal` as the arm can follow. */
export function toolLine(
  chain: Chain,
  from: number[],
  goal: Pose,
): { path: JointPath; complete: boolean } {
  const start = chain.toolPose(from);
  const span = Math.max(
    distance(start.position, goal.position) / STEP_METERS,
    angleBetween(start.wxyz, goal.wxyz) / STEP_RADIANS,
  );
  const steps = Math.max(2, Math.ceil(span));
  const path = [from];
  for (let step = 1; step <= steps; step++) {
    const last = path.at(-1)!;
    const pose = interpolate(start, goal, step / steps);
    const { joints, reached } = refineIk(chain, pose, last, (0.03 * span) / steps);
    if (!reached || jointDistance(joints, last) > MAX_JOINT_JUMP) return { path, complete: false };
    path.push(joints);
  }
  return { path, complete: true };
}

function unreachable(chain: Chain, goal: Pose, nearest: IkResult): EtudeError {
  const { from, meters } = chain.reach;
  const away = distance(goal.position, from);
  const place = `(${coordinates(goal.position)})`;
  const pointsUp = rotate(goal.wxyz, [0, 0, 1])[2] > 0.9;
  const message =
    away > meters
      ? `${place} is ${away.toFixed(2)} m from the shoulder, beyond the arm's reach.`
      : `The tool cannot take that pose at ${place}; the nearest misses by ${millimetres(nearest.missMeters)} and ${degrees(nearest.missRadians)}.`;
  const hint =
    away > 10 * meters
      ? "Positions are in metres."
      : pointsUp && away <= meters
        ? "This rotation points the tool up; [0, 1, 0, 0] points it down."
        : "Choose a nearer point or another rotation.";
  return new EtudeError("UNREACHABLE", message, { value: goal, moved: false, hint });
}

/** Joint positions for a pose, or UNREACHABLE. */
export function jointsFor(chain: Chain, from: number[], goal: Pose): number[] {
  const result = solveIk(chain, goal, from);
  if (!result.reached) throw unreachable(chain, goal, result);
  return result.joints;
}

/** The straight line, or UNREACHABLE. */
export function straightPath(chain: Chain, from: number[], goal: Pose): JointPath {
  const { path, complete } = toolLine(chain, from, goal);
  if (complete) return path;
  jointsFor(chain, from, goal);
  const end = chain.toolPose(path.at(-1)!).position;
  throw new EtudeError(
    "UNREACHABLE",
    `The straight line to (${coordinates(goal.position)}) meets a joint limit or a singularity at (${coordinates(end)}).`,
    { value: goal, moved: false, hint: "Use moveTo, which may leave the line." },
  );
}

/** The straight line where the arm can follow it, since that is easiest to foresee. */
export function freePath(chain: Chain, from: number[], goal: Pose): JointPath {
  const { path, complete } = toolLine(chain, from, goal);
  return complete ? path : jointLine(from, jointsFor(chain, from, goal));
}
