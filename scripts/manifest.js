// Each feature of the extension declares its commands, views and settings in a manifest.json
// beside its code. This gathers them into package.json.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function merge(into, from) {
  if (Array.isArray(into)) return [...new Set([...into, ...from])];
  if (typeof into !== "object") return from;
  for (const [key, value] of Object.entries(from)) into[key] = merge(into[key], value);
  return into;
}

const root = join(import.meta.dirname, "..");
const editor = join(root, "extension", "editor");
const parts = readdirSync(editor, { recursive: true })
  .filter((path) => basename(path) === "manifest.json")
  .map((path) => path.replaceAll("\\", "/"))
  .sort((a, b) => a.split("/").length - b.split("/").length || (a < b ? -1 : 1))
  .map((path) => readJson(join(editor, path)));

const path = join(root, "package.json");
const text = `${JSON.stringify({ ...readJson(path), ...parts.reduce(merge, {}) }, null, 2)}\n`;
if (text !== readFileSync(path, "utf8")) writeFileSync(path, text);
