import { poseOf } from "../../math/pose";
import type { Vec3 } from "../../protocol/geometry";
import type { Body, Rgb, Shape } from "../../protocol/scene";

/** The slab that things stand on; its top is z = 0. */
export const TABLE: { center: Vec3; size: Vec3 } = {
  center: [0.4, 0, -0.02],
  size: [1.3, 1.3, 0.04],
};

export const FLOOR_Z = -0.75;

/** Dark enough for white things, and too grey to be taken for any named colour. */
const SLATE: Rgb = [0.48, 0.5, 0.53];
const ALUMINIUM: Rgb = [0.78, 0.79, 0.81];
const RUBBER: Rgb = [0.16, 0.16, 0.17];
const CONCRETE: Rgb = [0.3, 0.32, 0.35];

const PROFILE_METERS = 0.06;
const FOOT_METERS = 0.03;

const box = (center: Vec3, size: Vec3, rgb: Rgb): Shape => ({
  geometry: { type: "box", size },
  bodyFromShape: poseOf(center),
  rgb,
  gloss: 0,
});

/** Four legs on feet, tied by rails under the top and near the floor. */
function frame(): Shape[] {
  const [x, y] = TABLE.center;
  const underside = -TABLE.size[2];
  const halfX = TABLE.size[0] / 2 - PROFILE_METERS;
  const halfY = TABLE.size[1] / 2 - PROFILE_METERS;
  const legLength = underside - FLOOR_Z - FOOT_METERS;
  const legs = [x - halfX, x + halfX].flatMap((legX) =>
    [y - halfY, y + halfY].flatMap((legY): Shape[] => [
      box(
        [legX, legY, underside - legLength / 2],
        [PROFILE_METERS, PROFILE_METERS, legLength],
        ALUMINIUM,
      ),
      {
        geometry: { type: "cylinder", radius: 0.035, length: FOOT_METERS },
        bodyFromShape: poseOf([legX, legY, FLOOR_Z + FOOT_METERS / 2]),
        rgb: RUBBER,
      },
    ]),
  );
  const rails = [underside - 0.025, FLOOR_Z + 0.18].flatMap((z) =>
    [-1, 1].flatMap((side) => [
      box([x, y + side * halfY, z], [2 * halfX, 0.04, 0.05], ALUMINIUM),
      box([x + side * halfX, y, z], [0.04, 2 * halfY, 0.05], ALUMINIUM),
    ]),
  );
  return [...legs, ...rails];
}

/** Both have the identity pose. */
export const WORLD_BODIES: Body[] = [
  { name: "table", kind: "world", shapes: [box(TABLE.center, TABLE.size, SLATE), ...frame()] },
  { name: "floor", kind: "world", shapes: [box([0, 0, FLOOR_Z - 0.05], [12, 12, 0.1], CONCRETE)] },
];
