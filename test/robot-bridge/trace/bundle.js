import { build } from "esbuild";
import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";

const root = join(import.meta.dirname, "..", "..", "..");

/** Bundles a script into `folder`, away from node_modules, with zstd beside it as in dist/. */
export async function bundleScript(entry, folder) {
  const outfile = join(folder, `${basename(entry, ".ts")}.mjs`);
  const banner = `import { createRequire as __createRequire } from "node:module";
    const require = __createRequire(import.meta.url);`;
  await build({
    entryPoints: [join(root, entry)],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: banner },
    logLevel: "warning",
  });
  for (const file of ["zstd.cjs", "wasm-zstd.wasm"])
    copyFileSync(join(root, "dist", file), join(folder, file));
  return outfile;
}
