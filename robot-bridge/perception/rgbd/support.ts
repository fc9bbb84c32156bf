import type { Vec3 } from "../../protocol/geometry";
import { fitPlane } from "../cloud";
import { median } from "../statistics";
import { isMeasured, type DepthView } from "../view";
import { hueGap } from "./colors";

const MAX_RANGE_METERS = 4;
const CELL_PIXELS = 8;
/** A level surface larger than this carries things; a plate is smaller. */
const LEAST_SUPPORT_SQUARE_METERS = 0.07;
/** A thing thinner than this must stand out by its colour. */
const THIN_METERS = 0.003;

/** A patch of the image, by the mean of its points. */
interface Cell {
  point: Vec3;
  squareMeters: number;
  pixel: number;
}

function cellsOf(view: DepthView, robotMask: Uint8Array | undefined): (Cell | undefined)[] {
  const { width, height, depthMeters } = view;
  const scratch = new Float32Array(3);
  const cells: (Cell | undefined)[] = [];
  for (let top = 0; top + CELL_PIXELS <= height; top += CELL_PIXELS) {
    for (let left = 0; left + CELL_PIXELS <= width; left += CELL_PIXELS) {
      let [count, x, y, z, depth] = [0, 0, 0, 0, 0];
      for (let v = top + 1; v < top + CELL_PIXELS; v += 2) {
        for (let u = left + 1; u < left + CELL_PIXELS; u += 2) {
          const meters = depthMeters[v * width + u]!;
          if (!isMeasured(meters) || meters > MAX_RANGE_METERS || robotMask?.[v * width + u])
            continue;
          view.unproject(u, v, meters, scratch);
          [count, x, y, z, depth] = [
            count + 1,
            x + scratch[0]!,
            y + scratch[1]!,
            z + scratch[2]!,
            depth + meters,
          ];
        }
      }
      // A level surface is foreshortened by the angle at which it is seen.
      const slant = Math.min(5, depth / count / Math.abs(view.eye[2] - z / count));
      const squareMeters = (CELL_PIXELS * view.pixelMeters(depth / count)) ** 2 * slant;
      const pixel = (top + CELL_PIXELS / 2) * width + left + CELL_PIXELS / 2;
      cells.push(
        count < 10 ? undefined : { point: [x / count, y / count, z / count], squareMeters, pixel },
      );
    }
  }
  return cells;
}

/** Large level patches, as indexes of cells. */
function levelsOf(cells: (Cell | undefined)[], columns: number): number[][] {
  const taken = new Uint8Array(cells.length);
  const levels: number[][] = [];
  cells.forEach((first, seed) => {
    if (!first || taken[seed]) return;
    const level = [seed];
    taken[seed] = 1;
    for (const index of level) {
      const { point } = cells[index]!;
      for (const next of [index - 1, index + 1, index - columns, index + columns]) {
        const other = cells[next]?.point;
        if (!other || taken[next] || Math.abs((next % columns) - (index % columns)) > 1) continue;
        const run = Math.hypot(other[0] - point[0], other[1] - point[1]);
        if (Math.abs(other[2] - point[2]) > Math.min(0.01, 0.001 + 0.06 * run)) continue;
        taken[next] = 1;
        level.push(next);
      }
    }
    const area = level.reduce((sum, index) => sum + cells[index]!.squareMeters, 0);
    // Close up, the table fills the view without being large.
    const isSupport = area > LEAST_SUPPORT_SQUARE_METERS || level.length > 0.4 * cells.length;
    if (isSupport && level.length >= 30) levels.push(level);
  });
  return levels;
}

/** One byte a pixel: 1 on tables, floors and shelves, and beyond the camera's range. */
export function supportOf(
  view: DepthView,
  rgb: Uint8Array,
  hues: Int16Array,
  noise: number,
  robotMask: Uint8Array | undefined,
): Uint8Array {
  const { width, height, depthMeters } = view;
  const support = new Uint8Array(depthMeters.length);
  for (let pixel = 0; pixel < support.length; pixel++)
    if (depthMeters[pixel]! > MAX_RANGE_METERS) support[pixel] = 1;

  const cells = cellsOf(view, robotMask);
  const columns = Math.floor(width / CELL_PIXELS);
  const scratch = new Float32Array(3);
  const brightness = (pixel: number): number =>
    rgb[3 * pixel]! + rgb[3 * pixel + 1]! + rgb[3 * pixel + 2]!;
  for (const level of levelsOf(cells, columns)) {
    const members = level.map((index) => cells[index]!);
    const rough = fitPlane(members.flatMap((cell) => cell.point));
    const heightOver = ({ point, normal }: typeof rough, at: ArrayLike<number>): number =>
      (at[0]! - point[0]) * normal[0] +
      (at[1]! - point[1]) * normal[1] +
      (at[2]! - point[2]) * normal[2];
    // Flat things that lie on it, and the cells along its edges, must not tilt it.
    const typical = median(members.map((cell) => Math.abs(heightOver(rough, cell.point))));
    const plane = fitPlane(
      members.flatMap((cell) =>
        Math.abs(heightOver(rough, cell.point)) <= 2 * typical + 1e-5 ? cell.point : [],
      ),
    );
    const hue = median(members.map((cell) => hues[cell.pixel]!));
    const lit = 1.25 * median(members.map((cell) => brightness(cell.pixel)));

    const rows = level.map((index) => Math.floor(index / columns));
    const [top, bottom] = [
      (Math.min(...rows) - 3) * CELL_PIXELS,
      (Math.max(...rows) + 4) * CELL_PIXELS,
    ];
    for (let v = Math.max(0, top); v < Math.min(height, bottom); v++) {
      for (let u = 0, pixel = v * width; u < width; u++, pixel++) {
        const depth = depthMeters[pixel]!;
        if (support[pixel] || !isMeasured(depth)) continue;
        view.unproject(u, v, depth, scratch);
        const above = heightOver(plane, scratch);
        const tolerance = THIN_METERS + 2 * noise * depth * depth;
        // Shadows only darken, so what is brighter or of another hue lies on it.
        const standsOut =
          above > -tolerance &&
          (hueGap(hues[pixel]!, hue) > 20 ? hues[pixel]! >= 0 : brightness(pixel) > lit);
        // Its own edge hangs below it.
        if (above < tolerance && above > -0.06 && !standsOut) support[pixel] = 1;
      }
    }
  }
  return support;
}
