import { normalize } from "../math/vec";
import type { Rgb } from "../protocol/scene";

/** Towards the key light: high, in front of the robot and to its right. */
export const KEY_LIGHT = normalize([0.3, -0.46, 1]);

/** All light is white, so that shading never shifts a hue. The fill shines along the view. */
export const STRENGTH = { key: 0.48, fill: 0.28, ambient: 0.3, sky: 0.08 };

export const linearFromSrgb = (value: number): number =>
  value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;

/** In linear light. */
export const BACKDROP = [0.19, 0.21, 0.25].map(linearFromSrgb) as Rgb;

/** Flat things fade into the backdrop between these distances from the origin, with no horizon. */
export const HAZE = { fromMeters: 1.6, toMeters: 5 };

const LEVELS = 4095;
const SRGB_BYTES = Uint8Array.from({ length: LEVELS + 1 }, (_, level) => {
  const linear = level / LEVELS;
  const srgb = linear <= 0.0031308 ? linear * 12.92 : 1.055 * linear ** (1 / 2.4) - 0.055;
  return Math.round(srgb * 255);
});

/** Linear light as three sRGB bytes in one integer, red lowest. */
export function pack(red: number, green: number, blue: number): number {
  return (
    SRGB_BYTES[red < 1 ? (red * LEVELS) | 0 : LEVELS]! |
    (SRGB_BYTES[green < 1 ? (green * LEVELS) | 0 : LEVELS]! << 8) |
    (SRGB_BYTES[blue < 1 ? (blue * LEVELS) | 0 : LEVELS]! << 16)
  );
}
