// Finds a file's imports without an interpreter, so that any machine can hash a program.

export interface Import {
  /** With the leading dots of a relative import. */
  module: string;
  /** After `from module import`. Each may be a module too. */
  names: string[];
  line: number;
  column: number;
}

const COMMENTS_AND_STRINGS =
  /#.*|"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\[^]|[^\\"\n])*"|'(?:\\[^]|[^\\'\n])*'|\\\r?\n/g;
const STATEMENT =
  /(?<![\p{ID_Continue}.])(?:from\b[ \t]*([\p{ID_Continue}.]+(?:[ \t]+[\p{ID_Continue}.]+)??)[ \t]*\bimport\b[ \t]*(\([^)]*\)|[^;\n]*)|import[ \t]+([^;\n]*))/gu;

const listed = (text: string): string[] =>
  text.split(",").flatMap((item) => /[\p{ID_Continue}.]+/u.exec(item)?.[0] ?? []);

/** Wherever they stand: in a function or under `try`, too. */
export function importsIn(text: string): Import[] {
  // Blanked out, so that every statement keeps its offset and is on one line.
  const code = text.replace(COMMENTS_AND_STRINGS, (it) => " ".repeat(it.length));
  return [...code.matchAll(STATEMENT)].flatMap(({ 1: from, 2: names, 3: modules, index }) => {
    const before = text.slice(0, index).split("\n");
    const place = { line: before.length, column: before.at(-1)!.length + 1 };
    return from === undefined
      ? listed(modules!).map((module) => ({ module, names: [], ...place }))
      : { module: from.replace(/\s/g, ""), names: listed(names!), ...place };
  });
}
