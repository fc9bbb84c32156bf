import { parse } from "@babel/parser";
import type { Snapshot } from "../versions";

/** As much of a syntax node as these walks need. */
export interface Node {
  type: string;
  start: number;
  end: number;
  loc: { start: { line: number } };
  [key: string]: unknown;
}

export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Undefined for what is not valid TypeScript. */
export function treeOf(text: string): Node | undefined {
  try {
    return parse(text, { sourceType: "module", plugins: ["typescript"], attachComment: false })
      .program as unknown as Node;
  } catch {
    return undefined;
  }
}

/** Every node, in the order of the source. */
export function* nodesOf(value: unknown): Generator<Node> {
  if (typeof value !== "object" || value === null) return;
  if ("type" in value) yield value as Node;
  for (const [key, child] of Object.entries(value)) if (key !== "loc") yield* nodesOf(child);
}

export const spliced = (text: string, splices: Splice[]): string =>
  splices
    .toSorted((a, b) => b.start - a.start)
    .reduce((all, each) => all.slice(0, each.start) + each.text + all.slice(each.end), text);

const LAYOUT = new Set(["start", "end", "loc", "extra"]);

/** Equal for programs that differ only in comments, layout, quotes and the spelling of numbers. */
export function normalised(files: Snapshot): string {
  const trees = Object.keys(files)
    .sort()
    .map((name) => [name, treeOf(files[name]!) ?? files[name]]);
  return JSON.stringify(trees, (key, value: unknown) =>
    LAYOUT.has(key) ? undefined : typeof value === "bigint" ? String(value) : value,
  );
}
