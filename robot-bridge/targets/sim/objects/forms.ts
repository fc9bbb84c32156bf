import { IDENTITY } from "../../../math/pose";
import { clamp } from "../../../math/vec";
import type { Vec2, Vec3 } from "../../../protocol/geometry";
import type { Collider } from "../../../protocol/robot";
import type { Rgb, Shape } from "../../../protocol/scene";
import type { ShapeName } from "../../../protocol/task";
import { boxAt, cylinderAt, wallRing } from "../colliders";

/** One rigid piece about the centre of its bounding box: how it collides and how it looks. */
export interface Form {
  colliders: Collider[];
  shapes: Shape[];
  /** Its outline from above is an ellipse, not a rectangle. */
  round: boolean;
  /** The height at which things rest on it or in it. */
  seatZ: number;
  kgPerCubicMeter: number;
}

const WOOD = 600;
const CERAMIC = 1500;

function solid(collider: Collider, size: Vec3, rgb: Rgb, round: boolean): Form {
  const shapes = [{ ...collider, rgb, gloss: 0.2 }];
  return { colliders: [collider], shapes, round, seatZ: size[2] / 2, kgPerCubicMeter: WOOD };
}

/** A dish on a round foot. `wall` is its mid-surface as [radius, z], from the foot to the rim. */
function dish(wall: Vec2[], thickness: number, height: number, rgb: Rgb): Form {
  const bottom = -height / 2;
  const footRadius = wall[0]![0];
  const seatZ = bottom + thickness;
  const surface = (side: 1 | -1): Vec2[] =>
    wall.map(([radius, z], index) => {
      const [before, after] = [wall[index - 1] ?? wall[index]!, wall[index + 1] ?? wall[index]!];
      const slope = Math.atan2(after[1] - before[1], after[0] - before[0]);
      const offset = (side * thickness) / 2;
      return [radius + offset * Math.sin(slope), z - offset * Math.cos(slope)];
    });
  const profile: Vec2[] = [
    [0, bottom],
    [footRadius, bottom],
    ...surface(1),
    ...surface(-1).slice(1).reverse(),
    [footRadius - thickness / 2, seatZ],
    [0, seatZ],
  ];
  return {
    colliders: [
      cylinderAt([0, 0, bottom + thickness / 2], footRadius, thickness),
      ...wall
        .slice(1)
        .flatMap((to, index) =>
          wallRing(wall[index]!, to, thickness, index === wall.length - 2 ? 20 : 12),
        ),
    ],
    shapes: [{ geometry: { type: "lathe", profile }, bodyFromShape: IDENTITY, rgb, gloss: 0.6 }],
    round: true,
    seatZ,
    kgPerCubicMeter: CERAMIC,
  };
}

const FORMS: Record<ShapeName, (size: Vec3, rgb: Rgb) => Form> = {
  box: (size, rgb) => solid(boxAt([0, 0, 0], size), size, rgb, false),
  cylinder: (size, rgb) => solid(cylinderAt([0, 0, 0], size[0] / 2, size[2]), size, rgb, true),
  sphere: (size, rgb) =>
    solid({ geometry: { type: "ellipsoid", size }, bodyFromShape: IDENTITY }, size, rgb, true),
  bowl([width, , height], rgb) {
    const thickness = Math.min(clamp(0.04 * width, 0.003, 0.008), height / 4, width / 8);
    const [rim, bottom] = [(width - thickness) / 2, -height / 2];
    const wall: Vec2[] = [
      [0.55 * rim, bottom + 0.6 * thickness],
      [0.87 * rim, bottom + 0.42 * height],
      [rim, height / 2 - 0.15 * thickness],
    ];
    return dish(wall, thickness, height, rgb);
  },
  plate([width, , height], rgb) {
    const thickness = Math.min(0.005, height / 2);
    const rim = width / 2 - thickness / 4;
    const wall: Vec2[] = [
      [0.72 * rim, -height / 2 + 0.6 * thickness],
      [rim, (height - thickness) / 2],
    ];
    return dish(wall, thickness, height, rgb);
  },
};

const made = new Map<string, Form>();
const MAX_CACHED_FORMS = 500;

/** Equal arguments give the same object, so the renderer can keep its triangles. */
export function formOf(shape: ShapeName, size: Vec3, rgb: Rgb): Form {
  const key = JSON.stringify([shape, size, rgb]);
  if (made.size > MAX_CACHED_FORMS) made.clear();
  if (!made.has(key)) made.set(key, FORMS[shape](size, rgb));
  return made.get(key)!;
}
