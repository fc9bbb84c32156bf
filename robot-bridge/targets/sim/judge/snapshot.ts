import { compose, inverse, transformPoint } from "../../../math/pose";
import { axesOf } from "../../../math/rotation";
import { scale } from "../../../math/vec";
import type { Pose, Vec3 } from "../../../protocol/geometry";
import type { Prop } from "../objects/props";
import type { Touch } from "../physics";

/** What the judge reads of the simulation, at one moment. */
export interface Snapshot {
  /** Objects and parts. */
  props: Prop[];
  arms: { name: string; bodies: number[]; jaws: [number[], number[]] }[];
  /** The table and the floor. */
  roomBodies: number[];
  /** The prop's own body, then those of its parts. */
  bodiesOf(prop: Prop): number[];
  poseOf(prop: Prop): Pose;
  jointOf(prop: Prop): number;
  touches(): Touch[];
}

/** The contacts between two sets of bodies, each with its normal pointing at the first set. */
export function touchesBetween(scene: Snapshot, first: number[], second: number[]): Touch[] {
  return scene.touches().flatMap((touch) => {
    if (second.includes(touch.a) && first.includes(touch.b)) return [touch];
    const reversed = first.includes(touch.a) && second.includes(touch.b);
    return reversed ? [{ ...touch, normal: scale(touch.normal, -1) }] : [];
  });
}

/** The lowest and the highest z of a prop's colliders and of its parts'. */
export function heightSpan(scene: Snapshot, prop: Prop): [low: number, high: number] {
  const worldFromBody = scene.poseOf(prop);
  const ends = prop.form.colliders.flatMap(({ geometry, bodyFromShape }) => {
    const pose = compose(worldFromBody, bodyFromShape);
    if (geometry.type === "mesh") {
      const { positions } = geometry;
      return Array.from(
        { length: positions.length / 3 },
        (_, vertex) => transformPoint(pose, positions.slice(3 * vertex, 3 * vertex + 3) as Vec3)[2],
      );
    }
    const [x, y, z] = axesOf(pose.wxyz).map((axis) => Math.abs(axis[2])) as Vec3;
    let half: number;
    if ("size" in geometry) {
      const [a, b, c] = [x * geometry.size[0], y * geometry.size[1], z * geometry.size[2]];
      half = (geometry.type === "box" ? a + b + c : Math.hypot(a, b, c)) / 2;
    } else {
      half =
        (z * geometry.length) / 2 +
        geometry.radius * (geometry.type === "capsule" ? 1 : Math.hypot(x, y));
    }
    return [pose.position[2] - half, pose.position[2] + half];
  });
  ends.push(...prop.parts.flatMap((part) => heightSpan(scene, part)));
  return [ends.reduce((a, b) => Math.min(a, b)), ends.reduce((a, b) => Math.max(a, b))];
}

/** How far a point lies outside a prop's outline, seen along its most upright axis. Negative inside. */
export function beyondOutline(scene: Snapshot, prop: Prop, point: Vec3): number {
  const pose = scene.poseOf(prop);
  const local = transformPoint(inverse(pose), point);
  const uprightness = axesOf(pose.wxyz).map((axis) => Math.abs(axis[2]));
  const up = uprightness.indexOf(Math.max(...uprightness));
  if (prop.form.round && up === 2) return Math.hypot(local[0], local[1]) - prop.size[0] / 2;
  return Math.max(
    ...[0, 1, 2]
      .filter((axis) => axis !== up)
      .map((axis) => Math.abs(local[axis]!) - prop.size[axis]! / 2),
  );
}
