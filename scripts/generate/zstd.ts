// The package's browser branch requires its .wasm as a module, which the main bundles reject.
import { build } from "esbuild";

await build({
  entryPoints: { zstd: "@foxglove/wasm-zstd" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  external: ["*.wasm"],
  logLevel: "warning",
});
