import { axesOf } from "../math/rotation";
import { addScaled, scale } from "../math/vec";
import type { Frame } from "../protocol/image";
import { linearFromSrgb, type Part } from "./parts";
import { type Surface, VERTEX_STRIDE } from "./raster";
import { KEY_LIGHT, LIT, type ShadowMap } from "./shadow";

const [KEY_X, KEY_Y, KEY_Z] = KEY_LIGHT;
// All light is white, so that shading never shifts a hue.
const KEY = 0.56;
const AMBIENT = 0.27;
const SKY = 0.09;
const FROM_VIEWER = 0.26;

const BACKDROP_BYTES = [206, 211, 218] as const;
const BACKDROP_RED = linearFromSrgb(BACKDROP_BYTES[0] / 255);
const BACKDROP_GREEN = linearFromSrgb(BACKDROP_BYTES[1] / 255);
const BACKDROP_BLUE = linearFromSrgb(BACKDROP_BYTES[2] / 255);
/** Things fade into the backdrop between these distances from the origin, hiding the horizon. */
const HAZE_FROM_METERS = 1.8;
const HAZE_TO_METERS = 6;

/** Light changes so slowly over a flat face in full light that this many pixels share a sample. */
const BLOCK = 8;

const LEVELS = 4095;
const SRGB_BYTES = Uint8Array.from({ length: LEVELS + 1 }, (_, level) => {
  const linear = level / LEVELS;
  const srgb = linear <= 0.0031308 ? linear * 12.92 : 1.055 * linear ** (1 / 2.4) - 0.055;
  return Math.round(srgb * 255);
});

const byteOf = (linear: number): number => SRGB_BYTES[linear < 1 ? (linear * LEVELS) | 0 : LEVELS]!;

/** Two world points and a normal, for the shadow maps: passing them one by one would allocate. */
const probe = new Float64Array(9);

export interface Shading {
  surface: Surface;
  partOfTriangle: Part[];
  worldShadows: ShadowMap;
  movingShadows: ShadowMap;
}

/** Turns the visible triangles into colour, depth and body ids, one run of pixels at a time. */
export function shade(frame: Required<Frame>, shading: Shading): void {
  const { width, height, fx, fy, cx, cy } = frame.intrinsics;
  const [right, down, forward] = axesOf(frame.worldFromCamera.wxyz);
  const view = Float64Array.of(
    ...frame.worldFromCamera.position,
    ...addScaled(addScaled(forward, right, -cx / fx), down, -cy / fy),
    ...scale(right, 1 / fx),
    ...scale(down, 1 / fy),
  );
  const { triangles } = shading.surface;
  const { rgb } = frame;
  for (let row = 0, pixel = 0; row < height; row++) {
    const rowEnd = pixel + width;
    while (pixel < rowEnd) {
      const first = pixel;
      const triangle = triangles[pixel++]!;
      while (pixel < rowEnd && triangles[pixel] === triangle) pixel++;
      if (triangle >= 0) shadeRun(frame, shading, view, row, first, pixel);
      else {
        for (let byte = first * 3; byte < pixel * 3; byte += 3) {
          rgb[byte] = BACKDROP_BYTES[0];
          rgb[byte + 1] = BACKDROP_BYTES[1];
          rgb[byte + 2] = BACKDROP_BYTES[2];
        }
      }
    }
  }
}

/** `view` holds the eye, the ray through pixel (0, 0), and its change per column and per row. */
function shadeRun(
  { rgb, depthMeters, bodyIds }: Required<Frame>,
  { surface, partOfTriangle, worldShadows, movingShadows }: Shading,
  view: Float64Array,
  row: number,
  first: number,
  end: number,
): void {
  const triangle = surface.triangles[first]!;
  const { prepared, vertices, axes, body, firstTriangle } = partOfTriangle[triangle]!;
  const { mesh, albedo, gloss } = prepared;
  const { nearness } = surface;
  for (let pixel = first; pixel < end; pixel++) {
    depthMeters[pixel] = 1 / nearness[pixel]!;
    bodyIds[pixel] = body + 1;
  }

  // An edge's function is the perspective-correct weight of the vertex opposite, so before it is
  // normalised, the normal in the shape's frame is m + column × dm.
  const corner = (triangle - firstTriangle) * 3;
  const { indices, normals } = mesh;
  let mx = 0;
  let my = 0;
  let mz = 0;
  let dmx = 0;
  let dmy = 0;
  let dmz = 0;
  let isFlat = true;
  for (let n = 0, a = indices[corner + 1]!, b = indices[corner + 2]!; n < 3; n++) {
    const vertex = indices[corner + n]!;
    const j = a * VERTEX_STRIDE;
    const k = b * VERTEX_STRIDE;
    const slope = vertices[k + 1]! * vertices[j + 2]! - vertices[k + 2]! * vertices[j + 1]!;
    const weight =
      (vertices[k + 2]! * vertices[j]! - vertices[k]! * vertices[j + 2]!) * row +
      (vertices[k]! * vertices[j + 1]! - vertices[k + 1]! * vertices[j]!);
    const x = normals[vertex * 3]!;
    const y = normals[vertex * 3 + 1]!;
    const z = normals[vertex * 3 + 2]!;
    mx += x * weight;
    my += y * weight;
    mz += z * weight;
    dmx += x * slope;
    dmy += y * slope;
    dmz += z * slope;
    isFlat &&= x * normals[a * 3]! + y * normals[a * 3 + 1]! + z * normals[a * 3 + 2]! > 0.999999;
    a = b;
    b = vertex;
  }
  const ax = axes[0];
  const ay = axes[1];
  const az = axes[2];
  const normalX = ax[0] * mx + ay[0] * my + az[0] * mz;
  const normalY = ax[1] * mx + ay[1] * my + az[1] * mz;
  const normalZ = ax[2] * mx + ay[2] * my + az[2] * mz;
  const turnX = ax[0] * dmx + ay[0] * dmy + az[0] * dmz;
  const turnY = ax[1] * dmx + ay[1] * dmy + az[1] * dmz;
  const turnZ = ax[2] * dmx + ay[2] * dmy + az[2] * dmz;
  const rowX = view[3]! + view[9]! * row;
  const rowY = view[4]! + view[10]! * row;
  const rowZ = view[5]! + view[11]! * row;

  const rowStart = row * surface.width;
  for (let pixel = first; pixel < end;) {
    const blockEnd = Math.min(end, pixel + BLOCK);
    let column = pixel - rowStart;
    const rayX = rowX + view[6]! * column;
    const rayY = rowY + view[7]! * column;
    const rayZ = rowZ + view[8]! * column;
    const perRay = -1 / Math.sqrt(rayX * rayX + rayY * rayY + rayZ * rayZ);
    const eyeX = rayX * perRay;
    const eyeY = rayY * perRay;
    const eyeZ = rayZ * perRay;
    const perHalfway = 1 / Math.sqrt(2.000001 + 2 * (eyeX * KEY_X + eyeY * KEY_Y + eyeZ * KEY_Z));

    const lastColumn = blockEnd - 1 - rowStart;
    const lastDepth = depthMeters[blockEnd - 1]!;
    const x = (probe[3] = view[0]! + (rowX + view[6]! * lastColumn) * lastDepth);
    const y = (probe[4] = view[1]! + (rowY + view[7]! * lastColumn) * lastDepth);
    probe[5] = view[2]! + (rowZ + view[8]! * lastColumn) * lastDepth;
    let haze = 0;
    if (x * x + y * y > HAZE_FROM_METERS ** 2) {
      const t = (Math.sqrt(x * x + y * y) - HAZE_FROM_METERS) / (HAZE_TO_METERS - HAZE_FROM_METERS);
      haze = t < 1 ? t * t * (3 - 2 * t) : 1;
    }

    const blockStart = pixel;
    let worldIsClear = true;
    let movingIsClear = true;
    let diffuse = 0;
    let direct = 0;
    let highlight = 0;
    let shown = -1;
    let red = 0;
    let green = 0;
    let blue = 0;
    for (; pixel < blockEnd; pixel++, column++) {
      const isStart = pixel === blockStart;
      if (isStart || !isFlat) {
        let nx = normalX + turnX * column;
        let ny = normalY + turnY * column;
        let nz = normalZ + turnZ * column;
        const perNormal = 1 / Math.sqrt(nx * nx + ny * ny + nz * nz);
        probe[6] = nx *= perNormal;
        probe[7] = ny *= perNormal;
        probe[8] = nz *= perNormal;
        const towardsEye = nx * eyeX + ny * eyeY + nz * eyeZ;
        const towardsKey = nx * KEY_X + ny * KEY_Y + nz * KEY_Z;
        diffuse = AMBIENT + SKY * nz + (towardsEye > 0 ? FROM_VIEWER * towardsEye : 0);
        direct = towardsKey > 0 ? (KEY / LIT) * towardsKey : 0;
        // Schlick's stand-in for a power. Flat faces get none: it would wash out their colour.
        const cosine = (towardsEye + towardsKey) * perHalfway;
        const peak = isFlat || cosine < 0 ? 0 : cosine / (40 - 39 * cosine);
        highlight = gloss * peak * peak * direct;
        shown = -1;
      }

      let light = LIT;
      if (direct > 0 && (isStart || !worldIsClear || !movingIsClear)) {
        const depth = depthMeters[pixel]!;
        probe[0] = view[0]! + (rowX + view[6]! * column) * depth;
        probe[1] = view[1]! + (rowY + view[7]! * column) * depth;
        probe[2] = view[2]! + (rowZ + view[8]! * column) * depth;
        if (isStart) {
          worldIsClear = worldShadows.isClear(probe);
          movingIsClear = isFlat && movingShadows.isClear(probe);
        }
        if (!movingIsClear) light = movingShadows.lightAt(probe);
        if (!worldIsClear && light > 0) light = Math.min(light, worldShadows.lightAt(probe));
      } else if (isStart) worldIsClear = movingIsClear = isFlat;

      if (light !== shown) {
        shown = light;
        const lit = (diffuse + direct * light) * (1 - haze);
        const shine = highlight * light;
        red = byteOf(albedo[0] * lit + shine + BACKDROP_RED * haze);
        green = byteOf(albedo[1] * lit + shine + BACKDROP_GREEN * haze);
        blue = byteOf(albedo[2] * lit + shine + BACKDROP_BLUE * haze);
      }
      rgb[pixel * 3] = red;
      rgb[pixel * 3 + 1] = green;
      rgb[pixel * 3 + 2] = blue;
    }
  }
}
