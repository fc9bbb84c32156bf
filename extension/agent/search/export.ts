import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { dirname, join, parse, relative, resolve } from "node:path";
import { EtudeError } from "../../../robot-bridge/protocol/errors";
import type { Candidate, SearchState } from "../../protocol/search";
import { declaredTask } from "../../task-directive";
import { freePath, slashed, type Files } from "../files";
import { nodesOf, spliced, treeOf, type Node } from "./syntax";

/** A unified diff from the starting policy, with paths from the project. */
export function patchOf({ files, policy }: SearchState, { changes }: Candidate): string {
  const patch = ([name, text]: [string, string]) => {
    const path = slashed(join(dirname(policy), name));
    const options = { context: 1, headerOptions: FILE_HEADERS_ONLY };
    const before = files[name] ?? "";
    return createTwoFilesPatch(
      `a/${path}`,
      `b/${path}`,
      before,
      text,
      undefined,
      undefined,
      options,
    );
  };
  return Object.entries(changes).map(patch).join("");
}

/** The relative imports of a file, each with the path that it names. */
const importsOf = (path: string, text: string) =>
  [...nodesOf(treeOf(text))].flatMap(({ source }) => {
    const { start, end, value } = (source ?? {}) as Node;
    if (typeof value !== "string" || !value.startsWith(".")) return [];
    return [{ start: start + 1, end: end - 1, target: resolve(dirname(path), value) }];
  });

const stemOf = (path: string) => path.replace(/\.m?[jt]s$/, "");
const isNamed = (path: string, target: string) =>
  [stemOf(target), join(target, "index")].includes(stemOf(path));

/** The text for a file's new place, importing the copies of files that were copied. */
function moved(text: string, path: string, copies: Map<string, string>): string {
  const folder = dirname(copies.get(path)!);
  const isBeside = folder === dirname(path);
  const splices = importsOf(path, text).flatMap(({ target, ...place }) => {
    const [, copy] = [...copies].find(([original]) => isNamed(original, target)) ?? [];
    if (copy === undefined && isBeside) return [];
    const way = slashed(relative(folder, copy === undefined ? target : stemOf(copy)));
    return { ...place, text: way.startsWith("../") ? way : `./${way}` };
  });
  const task = declaredTask(text, path);
  const result = spliced(text, splices);
  if (isBeside || !task || !/\.ya?ml$/i.test(task)) return result;
  return result.replace(/@task[ \t].*/, () => `@task ${slashed(relative(folder, task))}`);
}

/** Refuses, and writes nothing, if a file is no longer as the search found it. */
export async function writeInPlace(
  files: Files,
  path: string,
  state: SearchState,
  { changes }: Candidate,
) {
  const writes: [string, string][] = [];
  for (const [name, text] of Object.entries(changes)) {
    const file = join(dirname(path), name);
    const now = await files.read(file);
    const plain = (text = "") => text.replace(/^\uFEFF/, "");
    if (plain(now) !== plain(state.files[name]))
      throw new EtudeError("BAD_INPUT", `${name} was edited during the search, so it stays.`);
    writes.push([file, text]);
  }
  for (const [file, text] of writes) await files.write(file, text);
}

/**
 * Writes a candidate to `out`, or beside the policy, and leaves the originals alone: an imported
 * file that it changed is copied too. Gives the paths, the policy's first.
 */
export async function writeCopy(
  files: Files,
  path: string,
  state: SearchState,
  { changes }: Candidate,
  out?: string,
): Promise<string[]> {
  const absolute = (name: string) => join(dirname(path), name);
  const all = Object.entries({ ...state.files, ...changes });
  const texts = new Map(all.map(([name, text]) => [absolute(name), text]));
  const copied = new Set([path, ...Object.keys(changes).map(absolute)]);
  // A set visits what is added meanwhile, so this reaches the importers of importers.
  for (const each of copied)
    for (const [file, text] of texts)
      if (importsOf(file, text).some(({ target }) => isNamed(each, target))) copied.add(file);

  const suffix = state.kind === "tune" ? "tuned" : "evolved";
  const copies = new Map<string, string>();
  for (const file of copied) {
    const free = () => freePath(files, dirname(file), `${parse(file).name}.${suffix}`);
    copies.set(file, (file === path ? out : undefined) ?? (await free()));
  }
  for (const [file, copy] of copies) await files.write(copy, moved(texts.get(file)!, file, copies));
  return [...copies.values()];
}
