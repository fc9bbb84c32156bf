import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

export type Zstd = Pick<typeof import("@foxglove/wasm-zstd"), "compress" | "decompress">;

/** Loaded on first use: from dist/zstd.cjs in a bundle, and from the package in the source. */
export async function loadZstd(): Promise<Zstd> {
  const bundled = join(import.meta.dirname, "zstd.cjs");
  const zstd = createRequire(bundled)(existsSync(bundled) ? bundled : "@foxglove/wasm-zstd");
  await zstd.isLoaded;
  return zstd;
}
