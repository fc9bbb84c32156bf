import { readFileSync } from "node:fs";
import { installedPath } from "../../robot-bridge/installation";
import type { ApiFunction } from "../../robot-bridge/policy/runtime";

export interface PrimitiveInfo extends Pick<ApiFunction, "name" | "kind"> {
  summary: string;
  /** Their names, in positional order. */
  parameters: string[];
}

let list: PrimitiveInfo[] | undefined;

export const primitives = (): PrimitiveInfo[] =>
  (list ??= JSON.parse(
    readFileSync(installedPath("dist", "primitives.json"), "utf8"),
  ) as PrimitiveInfo[]);
