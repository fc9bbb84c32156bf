// Bundles everything into dist/, which then runs without node_modules.
import { build } from "esbuild";
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import "./manifest.js";

const root = fileURLToPath(new URL("..", import.meta.url));
process.chdir(root);

const common = { bundle: true, minifyWhitespace: true, minifySyntax: true, logLevel: "warning" };

// Bundled CommonJS libraries expect these three.
const commonJsGlobals = `
import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url);
const __filename = import.meta.filename;
const __dirname = import.meta.dirname;`;

/** The command, the bridge and their workers share chunks, so each library ships once. */
const programs = {
  ...common,
  entryPoints: {
    cli: "extension/cli/main.ts",
    bridge: "robot-bridge/server/main.ts",
    "episode-worker": "robot-bridge/evaluation/episode-worker.ts",
    "policy-worker": "robot-bridge/policy/typescript/worker.ts",
  },
  outdir: "dist",
  platform: "node",
  target: "node20",
  format: "esm",
  splitting: true,
  banner: { js: commonJsGlobals },
};

const extension = {
  ...common,
  entryPoints: {
    extension: "extension/editor/activate.ts",
    "typescript-plugin": "extension/editor/language/plugin.ts",
  },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  platform: "node",
  target: "node20",
  format: "cjs",
  external: ["vscode"],
  define: { "import.meta.dirname": "__dirname" },
};

const pages = {
  ...common,
  entryPoints: Object.fromEntries(
    readdirSync("webview")
      .map((page) => [page, `webview/${page}/main.tsx`])
      .filter(([, path]) => existsSync(path)),
  ),
  outdir: "dist/webview",
  target: "es2022",
  minify: true,
  define: { "process.env.NODE_ENV": '"production"' },
};

const wasmFiles = [
  "@mujoco/mujoco/mujoco.wasm",
  "@jitl/quickjs-wasmfile-release-sync/dist/emscripten-module.wasm",
  "@foxglove/wasm-zstd/dist/wasm-zstd.wasm",
];

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
await Promise.all([programs, extension, pages].map((options) => build(options)));
for (const file of wasmFiles)
  copyFileSync(join("node_modules", file), join("dist", basename(file)));

// Each file in scripts/generate/ derives something from the source: declarations, schemas, docs.
const generators = readdirSync("scripts/generate").map((file) => `scripts/generate/${file}`);
const { metafile } = await build({
  entryPoints: generators,
  outdir: ".generate",
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  metafile: true,
});
for (const output of Object.keys(metafile.outputs)) await import(pathToFileURL(output).href);
rmSync(".generate", { recursive: true, force: true });
