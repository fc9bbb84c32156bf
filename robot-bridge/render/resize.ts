import { Canvas } from "./canvas";

/** Resamples with a tent filter that widens as the image shrinks, so no pixel is skipped. */
export function resize(source: Canvas, width: number, height: number): Canvas {
  if (width === source.width && height === source.height) return source;
  return transposed(transposed(source, width), height);
}

/** Resamples each row to `length` pixels and writes it as a column. */
function transposed({ width, height, rgb }: Canvas, length: number): Canvas {
  const result = new Uint8Array(length * height * 3);
  const step = width / length;
  const reach = Math.max(1, step);
  for (let to = 0; to < length; to++) {
    const center = (to + 0.5) * step - 0.5;
    const first = Math.max(0, Math.ceil(center - reach));
    const count = Math.min(width - 1, Math.floor(center + reach)) - first + 1;
    const weights = new Float64Array(count).map(
      (_, tap) => 1 - Math.abs(first + tap - center) / reach,
    );
    const total = weights.reduce((sum, weight) => sum + weight);
    for (let row = 0, out = to * height * 3; row < height; row++, out += 3) {
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let tap = 0, byte = (row * width + first) * 3; tap < count; tap++, byte += 3) {
        red += weights[tap]! * rgb[byte]!;
        green += weights[tap]! * rgb[byte + 1]!;
        blue += weights[tap]! * rgb[byte + 2]!;
      }
      result[out] = red / total + 0.5;
      result[out + 1] = green / total + 0.5;
      result[out + 2] = blue / total + 0.5;
    }
  }
  return new Canvas(height, length, result);
}
