import type { Quat, Vec3 } from "../protocol/geometry";
import { addScaled, cross, norm, scale } from "./vec";

export const NO_ROTATION: Quat = [1, 0, 0, 0];

export function multiply([aw, ax, ay, az]: Quat, [bw, bx, by, bz]: Quat): Quat {
  return [
    aw * bw - ax * bx - ay * by - az * bz,
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
  ];
}

export const conjugate = ([w, x, y, z]: Quat): Quat => [w, -x, -y, -z];

export function normalizeQuat([w, x, y, z]: Quat): Quat {
  const length = Math.sqrt(w * w + x * x + y * y + z * z);
  return [w / length, x / length, y / length, z / length];
}

export function rotate([w, x, y, z]: Quat, v: Vec3): Vec3 {
  const twice = scale(cross([x, y, z], v), 2);
  return addScaled(addScaled(v, twice, w), cross([x, y, z], twice), 1);
}

export function fromAxisAngle(axis: Vec3, radians: number): Quat {
  const [x, y, z] = scale(axis, Math.sin(radians / 2) / norm(axis));
  return [Math.cos(radians / 2), x, y, z];
}

export const fromYaw = (radians: number): Quat => fromAxisAngle([0, 0, 1], radians);

/** The axis times the angle in radians, the short way round. */
export function toRotationVector([w, x, y, z]: Quat): Vec3 {
  const sine = norm([x, y, z]);
  if (sine < 1e-12) return [0, 0, 0];
  return scale([x, y, z], ((w < 0 ? -2 : 2) * Math.atan2(sine, Math.abs(w))) / sine);
}

/** The rotation vector, in the outer frame, that turns `from` into `to`. */
export const turnBetween = (from: Quat, to: Quat): Vec3 =>
  toRotationVector(multiply(to, conjugate(from)));

export const angleBetween = (a: Quat, b: Quat): number => norm(turnBetween(a, b));

export function slerp(from: Quat, to: Quat, t: number): Quat {
  const turn = turnBetween(from, to);
  const radians = norm(turn);
  return radians === 0 ? from : multiply(fromAxisAngle(turn, radians * t), from);
}

/** The rotation whose matrix has these orthonormal, right-handed columns. */
export function fromAxes(x: Vec3, y: Vec3, z: Vec3): Quat {
  // Each row is the quaternion times one of its components; the largest is the best conditioned.
  const rows: Quat[] = [
    [1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]],
    [y[2] - z[1], 1 + x[0] - y[1] - z[2], y[0] + x[1], z[0] + x[2]],
    [z[0] - x[2], y[0] + x[1], 1 - x[0] + y[1] - z[2], z[1] + y[2]],
    [x[1] - y[0], z[0] + x[2], z[1] + y[2], 1 - x[0] - y[1] + z[2]],
  ];
  const diagonal = rows.map((row, index) => row[index]!);
  return normalizeQuat(rows[diagonal.indexOf(Math.max(...diagonal))]!);
}

/** The columns of the rotation's matrix. */
export function axesOf(wxyz: Quat): [x: Vec3, y: Vec3, z: Vec3] {
  return [rotate(wxyz, [1, 0, 0]), rotate(wxyz, [0, 1, 0]), rotate(wxyz, [0, 0, 1])];
}

export const quatAt = (flat: ArrayLike<number>, offset: number): Quat => [
  flat[offset]!,
  flat[offset + 1]!,
  flat[offset + 2]!,
  flat[offset + 3]!,
];
