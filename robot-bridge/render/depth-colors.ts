import { clamp } from "../math/vec";
import type { Ink } from "./canvas";

/** From far to near, rising evenly in lightness so that it also reads without colour vision. */
const RAMP: Ink[] = [
  [48, 18, 84],
  [62, 70, 138],
  [44, 120, 144],
  [40, 168, 130],
  [130, 208, 80],
  [250, 234, 60],
];

const SAMPLES = 4096;
/** A step of this share of the depth gets the darkest outline. */
const FULL_STEP = 0.02;

/** Near is bright and unknown is black. Colour follows inverse depth, which favours near things. */
export function depthColors(depthMeters: Float32Array, width: number): Uint8Array {
  const isKnown = (depth: number) => depth > 0 && depth < Infinity;
  const stride = Math.ceil(depthMeters.length / SAMPLES) | 1;
  const sample: number[] = [];
  for (let pixel = 0; pixel < depthMeters.length; pixel += stride)
    if (isKnown(depthMeters[pixel]!)) sample.push(1 / depthMeters[pixel]!);
  sample.sort((a, b) => a - b);
  // Stray readings must not use up the range.
  const far = sample[Math.floor(sample.length * 0.02)] ?? 0;
  const near = sample[Math.floor(sample.length * 0.995)] ?? 1;
  const perStop = (RAMP.length - 1) / Math.max(near - far, 1e-3);

  const bend = (pixel: number, step: number) => {
    const before = depthMeters[pixel - step] ?? 0;
    const after = depthMeters[pixel + step] ?? 0;
    if (!isKnown(before) || !isKnown(after)) return 0;
    return Math.max(0, depthMeters[pixel]! * (1 / before + 1 / after) - 2);
  };
  const rgb = new Uint8Array(depthMeters.length * 3);
  for (let pixel = 0; pixel < depthMeters.length; pixel++) {
    const depth = depthMeters[pixel]!;
    if (!isKnown(depth)) continue;
    const position = clamp((1 / depth - far) * perStop, 0, RAMP.length - 1);
    const stop = Math.min(position | 0, RAMP.length - 2);
    // Inverse depth is linear over a plane, so its curvature outlines even low things.
    const column = pixel % width;
    const across = column > 0 && column < width - 1 ? bend(pixel, 1) : 0;
    const shade = 1 - 0.55 * Math.min(1, (across + bend(pixel, width)) / FULL_STEP);
    for (let channel = 0; channel < 3; channel++) {
      const low = RAMP[stop]![channel]!;
      rgb[pixel * 3 + channel] =
        (low + (RAMP[stop + 1]![channel]! - low) * (position - stop)) * shade + 0.5;
    }
  }
  return rgb;
}
