import { ObjectSpec, PartSpec, TASK_FORMAT_VERSION, TaskSpec, type Task } from "../protocol/task";
import { colorsOf } from "./colors";
import { errorOfIssues, isMapping } from "./issues";
import { checkObjects } from "./objects";
import { checkReferences, leavesOf } from "./predicates";
import { seedSetsOf } from "./seed-sets";
import type { Path, TaskSource } from "./source";

export interface ParsedTask extends Pick<Task, "spec" | "seeds" | "colors" | "lines"> {
  /** The files that `function` predicates name, and where. */
  functionFiles: { file: string; path: Path }[];
}

/** Everything that the file alone decides. Throws BAD_TASK at the first fault. */
export function parseTask(source: TaskSource): ParsedTask {
  const value = tidy(source.value);
  const { success, ...rest } = isMapping(value) ? value : {};
  if (typeof rest.version === "number" && rest.version > TASK_FORMAT_VERSION)
    throw source.error(
      ["version"],
      `The task has format version ${rest.version}, and this Etude reads up to version ${TASK_FORMAT_VERSION}.`,
      "Update Etude.",
    );

  // Predicates are checked apart, because a failed union of them says nothing useful.
  const { error } = TaskSpec.safeParse(isMapping(value) ? rest : value);
  if (error) throw errorOfIssues(source, value, error.issues, keysAt);
  const leaves = success === undefined ? [] : leavesOf(source, success, ["success"]);
  const spec = TaskSpec.parse(value);
  checkObjects(source, spec.objects);
  for (const leaf of leaves) checkReferences(source, leaf, spec.objects);

  return {
    spec,
    seeds: seedSetsOf(source, spec.seeds),
    colors: colorsOf(source, spec.objects),
    lines: Object.fromEntries(
      spec.objects.map(({ name }, index) => [name, source.lineOf(["objects", index])]),
    ),
    functionFiles: leaves.flatMap(({ predicate, path }) =>
      "function" in predicate ? [{ file: predicate.function, path }] : [],
    ),
  };
}

const SHAPES: Record<string, object> = {
  objects: ObjectSpec.shape,
  position: ObjectSpec.shape.position.unwrap().shape,
  parts: PartSpec.shape,
  joint: PartSpec.shape.joint.unwrap().shape,
  seeds: TaskSpec.shape.seeds.unwrap().shape,
};

function keysAt(path: Path): string[] {
  const key = path.findLast((step) => typeof step === "string");
  return Object.keys(key === undefined ? TaskSpec.shape : SHAPES[key]!);
}

/** Keys whose values are words of ours, in which case does not matter. */
const KEYWORDS = new Set(["shape", "color", "type", "robot"]);

const BOOLEANS = new Map([
  ["yes", true],
  ["on", true],
  ["no", false],
  ["off", false],
]);

/** Evens out the ways in which people and other YAML libraries write one thing. */
function tidy(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => tidy(item));
  if (isMapping(value))
    return Object.fromEntries(
      // A YAML 1.1 library, such as PyYAML, reads the key `on` as true and saves it that way.
      Object.entries(value).map(([name, item]) => [
        name === "true" && !("on" in value) ? "on" : name,
        tidy(item, name),
      ]),
    );
  if (typeof value !== "string") return value;
  const text = value.trim();
  if (key === "fixed") return BOOLEANS.get(text.toLowerCase()) ?? text;
  if (key === "function") return text.replaceAll("\\", "/");
  return KEYWORDS.has(key) ? text.toLowerCase() : text;
}
