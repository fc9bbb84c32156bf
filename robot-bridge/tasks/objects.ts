import type { ObjectSpec, PartSpec } from "../protocol/task";
import { suggest } from "../protocol/text";
import type { Path, TaskSource } from "./source";

/** The rules that span more than one value, which the schema cannot state. */
export function checkObjects(source: TaskSource, objects: ObjectSpec[]): void {
  checkUnique(source, ["objects"], objects);
  objects.forEach((object, index) => {
    const path = ["objects", index];
    checkRoundness(source, path, object);
    checkAnchor(source, objects, index);
    checkUnique(source, [...path, "parts"], object.parts ?? []);
    object.parts?.forEach((part, partIndex) => {
      checkRoundness(source, [...path, "parts", partIndex], part);
      checkJoint(source, [...path, "parts", partIndex, "joint"], part);
    });
  });
}

function checkUnique(source: TaskSource, path: Path, things: { name: string }[]): void {
  things.forEach(({ name }, index) => {
    const first = things.findIndex((other) => other.name === name);
    if (first < index)
      throw source.error(
        [...path, index, "name"],
        `The name "${name}" is already used on line ${source.lineOf([...path, first, "name"])}.`,
        "Give look-alikes different names and the same `label`.",
      );
  });
}

function checkRoundness(source: TaskSource, path: Path, thing: ObjectSpec | PartSpec): void {
  const [x, y] = thing.size;
  if (thing.shape !== "box" && thing.shape !== "sphere" && x !== y)
    throw source.error(
      [...path, "size"],
      `A ${thing.shape} is round, but this one is ${x} m along x and ${y} m along y.`,
      "Write its size as [diameter, diameter, height].",
    );
}

function checkAnchor(source: TaskSource, objects: ObjectSpec[], index: number): void {
  const { name, on, relativeTo } = objects[index]!;
  const path = ["objects", index, on === undefined ? "relativeTo" : "on"];
  if (on !== undefined && relativeTo !== undefined)
    throw source.error(path, `"${name}" has both \`on\` and \`relativeTo\`.`, "Keep one.");
  const anchor = on ?? relativeTo;
  if (anchor === undefined) return;
  const names = objects.map((object) => object.name);
  const at = names.indexOf(anchor);
  if (at === index) throw source.error(path, `"${name}" is placed relative to itself.`);
  if (at > index)
    throw source.error(path, `"${anchor}" comes later in the file.`, `Move it above "${name}".`);
  if (at >= 0) return;
  if (anchor.includes("/"))
    throw source.error(
      path,
      `"${anchor}" names a part, and an object belongs here.`,
      suggest(anchor.split("/")[0]!, names),
    );
  const hint =
    anchor === "table"
      ? "Leave it out: objects rest on the table by default."
      : suggest(anchor, names.slice(0, index));
  throw source.error(path, `The task has no object "${anchor}".`, hint);
}

function checkJoint(source: TaskSource, path: Path, { joint }: PartSpec): void {
  if (!joint) return;
  const [low, high] = joint.range;
  const [limit, mistake] =
    joint.type === "slide"
      ? [3, "lengths are in metres, and this looks like millimetres or centimetres"]
      : [6.3, "angles are in radians, and this looks like degrees"];
  if (Math.max(-low, high) > limit)
    throw source.error([...path, "range"], `The joint's range is [${low}, ${high}]: ${mistake}.`);
  if ([joint.start ?? []].flat().some((start) => start < low || start > high))
    throw source.error([...path, "start"], `The joint starts outside its range [${low}, ${high}].`);
}
