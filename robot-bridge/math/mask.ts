import type { MaskRuns } from "../protocol/image";

export function maskWhere(
  width: number,
  height: number,
  inside: (pixel: number) => boolean,
): MaskRuns {
  const runs: number[] = [];
  const pixels = width * height;
  for (let pixel = 0; pixel < pixels; pixel++) {
    if (!inside(pixel)) continue;
    const first = pixel;
    while (pixel < pixels && inside(pixel)) pixel++;
    runs.push(first, pixel - first);
  }
  return { width, height, runs };
}

export function forEachPixel({ runs }: MaskRuns, visit: (pixel: number) => void): void {
  for (let run = 0; run < runs.length; run += 2) {
    const end = runs[run]! + runs[run + 1]!;
    for (let pixel = runs[run]!; pixel < end; pixel++) visit(pixel);
  }
}

export function maskArea({ runs }: MaskRuns): number {
  return runs.reduce((sum, value, index) => (index % 2 ? sum + value : sum), 0);
}

/** One byte a pixel: 1 inside, 0 outside. */
export function maskBitmap(mask: MaskRuns): Uint8Array {
  const bitmap = new Uint8Array(mask.width * mask.height);
  const { runs } = mask;
  for (let run = 0; run < runs.length; run += 2)
    bitmap.fill(1, runs[run], runs[run]! + runs[run + 1]!);
  return bitmap;
}
