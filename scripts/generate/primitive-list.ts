// What the debugger knows of the primitives, so that the extension need not bundle them.
import { writeFileSync } from "node:fs";
import type { PrimitiveInfo } from "../../extension/debug/primitives";
import { PRIMITIVES } from "../../robot-bridge/primitives/index";

const list: PrimitiveInfo[] = PRIMITIVES.map(({ name, kind, summary, parameters }) => ({
  name,
  kind,
  summary,
  parameters: Object.keys(parameters),
}));
writeFileSync("dist/primitives.json", JSON.stringify(list));
