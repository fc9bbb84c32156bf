// The code that runs inside QuickJS, as one script whose value is the `Guest`.
import { build } from "esbuild";

await build({
  entryPoints: ["robot-bridge/policy/typescript/guest/main.ts"],
  outfile: "dist/policy-guest.js",
  bundle: true,
  minify: true,
  format: "iife",
  globalName: "guest",
  target: "es2023",
  banner: { js: '(() => { "use strict";' },
  footer: { js: "return guest; })()" },
  logLevel: "warning",
});
