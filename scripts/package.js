// Builds the .vsix: `npm run package [-- FILE]`.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { packExtension } from "./vsix.js";

const root = join(import.meta.dirname, "..");
const { name, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const vsixPath = resolve(process.argv[2] ?? join(root, `${name}-${version}.vsix`));

await import("./build.js");
await packExtension(vsixPath);
