import { distance, dot, sub, vecAt } from "../math/vec";
import type { Vec2, Vec3 } from "../protocol/geometry";
import { centroidOf } from "./cloud";
import { convexHull, enclosingArc, rectangleYaw } from "./outline";
import { extent, LeastSquares, median } from "./statistics";
import { findSupport, type Footprint, type Support } from "./support";
import type { Surface } from "./surface";

/** The whole of a thing, as far as one view tells. */
export interface WholeShape extends Support {
  /** "round" turns about a vertical axis; "rod" is a cylinder that lies along its x axis. */
  kind: "sphere" | "round" | "rod" | "other";
  center: Vec3;
  yaw: number;
  size: Vec3;
}

/** Needs a surface with at least one point. */
export function fitShape(surface: Surface): WholeShape {
  const { points, noiseMeters, spacingMeters } = surface;
  const count = points.length / 3;
  const project = (x: number, y: number, z: number) => {
    const along = new Float32Array(count);
    for (let at = 0; at < count; at++) {
      along[at] = points[3 * at]! * x + points[3 * at + 1]! * y + points[3 * at + 2]! * z;
    }
    return along;
  };
  // Noise pushes the extremes outwards.
  const trim = Math.floor(Math.sqrt(count) * Math.min(0.3, 80 * noiseMeters));
  const zs = project(0, 0, 1);
  const heights: Vec2 = [extent(zs, trim)[0], topOf(zs, noiseMeters)];
  const top = heights[1];
  const upright = (kind: WholeShape["kind"], [x, y]: Vec2, yaw: number, sides: Vec2) => {
    const support = findSupport(surface, footprintOf(kind, [x, y], yaw, sides), heights);
    const center: Vec3 = [x, y, (top + support.bottom) / 2];
    const size: Vec3 = [...sides, top - support.bottom];
    return { ...support, kind, center, yaw, size };
  };
  /** For shapes whose height follows from their fit. */
  const curved = (kind: WholeShape["kind"], center: Vec3, yaw: number, size: Vec3): WholeShape => {
    const { floor, bottom: level } = upright(kind, [center[0], center[1]], yaw, [size[0], size[1]]);
    const bottom = center[2] - size[2] / 2;
    return { kind, center, yaw, size, floor, bottom, isResting: level < bottom + 0.003 };
  };

  const sphere = fitSphere(surface);
  if (sphere) {
    const diameter = 2 * sphere.radius;
    return curved("sphere", sphere.center, 0, [diameter, diameter, diameter]);
  }

  const tolerance = 0.0003 + 0.4 * spacingMeters + 0.5 * noiseMeters;
  const hull = convexHull(project(1, 0, 0), project(0, 1, 0));
  const circle = enclosingArc(hull, tolerance);
  if (circle) {
    const diameter = 2 * circle.radius + spacingMeters / 2;
    return upright("round", circle.center, 0, [diameter, diameter]);
  }

  const rectangleAt = (yaw: number) => {
    const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
    const across = project(-sin, cos, 0);
    const [back, front] = extent(project(cos, sin, 0), trim);
    const [right, left] = extent(across, trim);
    const pointAt = (v: number): Vec2 => {
      const u = (back + front) / 2;
      return [u * cos - v * sin, u * sin + v * cos];
    };
    const sides: Vec2 = [front - back, left - right];
    return { yaw, sides, across, pointAt, center: pointAt((left + right) / 2) };
  };
  // Within ±45° when the sides are equal; otherwise along the longer, within ±90°.
  const anySide = rectangleYaw(hull);
  let rectangle = rectangleAt(anySide - (Math.PI / 2) * Math.round(anySide / (Math.PI / 2)));
  if (rectangle.sides[1] > rectangle.sides[0] + 2 * spacingMeters + noiseMeters) {
    rectangle = rectangleAt(rectangle.yaw + (rectangle.yaw > 0.02 ? -1 : 1) * (Math.PI / 2));
  }
  const { yaw, sides, center } = rectangle;

  const section = enclosingArc(convexHull(rectangle.across, zs), tolerance);
  if (
    section &&
    2 * section.radius < 1.5 * sides[1] &&
    fillsLength(rectangle.across, zs, section)
  ) {
    const diameter = 2 * section.radius + spacingMeters / 2;
    const axis: Vec3 = [...rectangle.pointAt(section.center[0]), section.center[1]];
    return curved("rod", axis, yaw, [sides[0], diameter, diameter]);
  }
  return upright("other", center, yaw, sides);
}

/** Under noise, the middle of the highest layer of points rather than its crest. */
function topOf(zs: Float32Array, noiseMeters: number): number {
  const [, crest] = extent(zs, noiseMeters > 0.0002 ? Math.floor(zs.length / 100) : 0);
  return median(zs.filter((z) => z >= crest - 1.2 * Math.max(0, noiseMeters - 0.0002)));
}

/** Seen end on, a cylinder's points crowd on its circle; a tapering thing's fill the disc. */
function fillsLength(
  across: Float32Array,
  zs: Float32Array,
  { center, radius }: { center: Vec2; radius: number },
): boolean {
  const onMantle = across.filter(
    (v, at) => Math.hypot(v - center[0], zs[at]! - center[1]) > 0.85 * radius - 0.001,
  );
  return onMantle.length > 0.6 * across.length;
}

function footprintOf(kind: WholeShape["kind"], center: Vec2, yaw: number, sides: Vec2): Footprint {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return {
    center,
    narrowSide: Math.min(...sides),
    distanceTo(x, y) {
      const [dx, dy] = [x - center[0], y - center[1]];
      if (kind === "sphere" || kind === "round") return Math.hypot(dx, dy) - sides[0] / 2;
      return Math.max(
        Math.abs(dx * cos + dy * sin) - sides[0] / 2,
        Math.abs(dy * cos - dx * sin) - sides[1] / 2,
      );
    },
  };
}

function fitSphere({ points, view, noiseMeters }: Surface) {
  const samples: Vec3[] = [];
  const step = 3 * Math.ceil(points.length / 3 / 400);
  for (let at = 0; at < points.length; at += step) samples.push(vecAt(points, at));
  if (samples.length < 12) return undefined;
  const origin = centroidOf(points);
  const fit = new LeastSquares(4);
  for (const sample of samples) {
    const offset = sub(sample, origin);
    fit.add([2 * offset[0], 2 * offset[1], 2 * offset[2], 1, dot(offset, offset)]);
  }
  const [x, y, z, rest] = fit.solve() as [number, number, number, number];
  const center: Vec3 = [origin[0] + x, origin[1] + y, origin[2] + z];
  const radius = Math.sqrt(rest + x * x + y * y + z * z);

  let [squares, facing, spread] = [0, 0, 0];
  for (const sample of samples) {
    squares += (distance(sample, center) - radius) ** 2;
    spread = Math.max(spread, distance(sample, origin));
    if (distance(sample, view.eye) < distance(center, view.eye) + 0.1 * radius) facing++;
  }
  // A bowl's inside faces the wrong way, and anything flat fits a sphere far larger than itself.
  const isSphere =
    Math.sqrt(squares / samples.length) < 0.015 * radius + 0.4 * noiseMeters &&
    facing > 0.97 * samples.length &&
    spread > 0.7 * radius;
  return isSphere ? { center, radius } : undefined;
}
