import { compose, poseOf } from "../../../math/pose";
import { seededRandom, uniform, type Random } from "../../../math/random";
import { axesOf, fromYaw } from "../../../math/rotation";
import { dot, sub } from "../../../math/vec";
import { EtudeError } from "../../../protocol/errors";
import type { Pose, Vec2, Vec3 } from "../../../protocol/geometry";
import type { ObjectSpec, PartSpec, Range, Task } from "../../../protocol/task";
import { TABLE } from "../room";
import { formOf, type Form } from "./forms";

/** An object or one of its parts, with every range drawn: one body of the simulation. */
export interface Prop {
  /** "object" or "object/part". */
  name: string;
  label: string;
  size: Vec3;
  form: Form;
  /** In the world's frame for an object; in its object's for a part. */
  pose: Pose;
  fixed: boolean;
  /** From the form's density if absent. */
  massKg?: number;
  friction: number;
  joint?: { type: "slide" | "hinge"; axis: Vec3; range: Vec2; start: number };
  parts: Prop[];
}

const DEFAULT_FRICTION = 0.6;
const MAX_LAYOUTS = 300;
const OVERLAP_METERS = 0.0005;
/** Where an object without a position goes: in reach and in view. */
const ANYWHERE = { x: [0.35, 0.6] as Range, y: [-0.25, 0.25] as Range, z: undefined };

const draw = (random: Random, range: Range): number =>
  Array.isArray(range) ? uniform(random, ...range) : range;

function partOf(
  task: Task,
  object: string,
  part: PartSpec,
  friction: number,
  random: Random,
): Prop {
  const name = `${object}/${part.name}`;
  const { joint } = part;
  const atRest = joint && Math.min(joint.range[1], Math.max(joint.range[0], 0));
  return {
    name,
    label: part.label ?? part.name,
    size: part.size,
    form: formOf(part.shape, part.size, task.colors[name]!),
    pose: poseOf(part.offset),
    fixed: !joint,
    massKg: part.mass,
    friction,
    joint: joint && { ...joint, start: draw(random, joint.start ?? atRest!) },
    parts: [],
  };
}

function propOf(task: Task, spec: ObjectSpec, earlier: Prop[], random: Random): Prop {
  const anchor = earlier.find((prop) => prop.name === (spec.on ?? spec.relativeTo));
  const [anchorX, anchorY, anchorZ] = anchor?.pose.position ?? [0, 0, 0];
  const { x, y, z } = spec.position ?? (anchor ? { x: 0, y: 0, z: undefined } : ANYWHERE);
  const lowest = Math.min(
    -spec.size[2] / 2,
    ...(spec.parts ?? []).map((part) => part.offset[2] - part.size[2] / 2),
  );
  const restingZ = (spec.on === undefined ? 0 : anchorZ + anchor!.form.seatZ) - lowest;
  const position: Vec3 = [
    anchorX + draw(random, x),
    anchorY + draw(random, y),
    z === undefined ? restingZ : draw(random, z),
  ];
  const friction = draw(random, spec.friction ?? DEFAULT_FRICTION);
  return {
    name: spec.name,
    label: spec.label ?? spec.name,
    size: spec.size,
    form: formOf(spec.shape, spec.size, task.colors[spec.name]!),
    pose: poseOf(position, fromYaw(draw(random, spec.yaw ?? 0))),
    fixed: spec.fixed ?? false,
    massKg: spec.mass === undefined ? undefined : draw(random, spec.mass),
    friction,
    parts: (spec.parts ?? []).map((part) => partOf(task, spec.name, part, friction, random)),
  };
}

type Piece = Pick<Prop, "pose" | "size" | "form">;

/** Upright boxes and discs are apart if some axis separates them. */
function piecesOverlap(a: Piece, b: Piece, gapMeters: number): boolean {
  const between = sub(b.pose.position, a.pose.position);
  const apart = Math.hypot(between[0], between[1]);
  const extent = ({ pose, size, form }: Piece, axis: Vec3): number => {
    const [x, y, z] = axesOf(pose.wxyz).map(
      (own, index) => (Math.abs(dot(own, axis)) * size[index]!) / 2,
    ) as Vec3;
    return (form.round ? Math.hypot(x, y) : x + y) + z;
  };
  const axes = [...axesOf(a.pose.wxyz), ...axesOf(b.pose.wxyz)];
  if (apart > 0) axes.push([between[0] / apart, between[1] / apart, 0]);
  return axes.every(
    (axis) => Math.abs(dot(between, axis)) < extent(a, axis) + extent(b, axis) + gapMeters,
  );
}

const piecesOf = (prop: Prop): Piece[] => [
  prop,
  ...prop.parts.map((part) => ({ ...part, pose: compose(prop.pose, part.pose) })),
];

function objection(spec: ObjectSpec, prop: Prop, earlier: Prop[]): string | undefined {
  const offTable = [0, 1].some(
    (axis) => Math.abs(prop.pose.position[axis]! - TABLE.center[axis]!) > TABLE.size[axis]! / 2,
  );
  if (offTable && !prop.fixed && spec.on === undefined && spec.position?.z === undefined)
    return "is off the table";
  const other = earlier.find(
    (other) =>
      other.name !== spec.on &&
      !(other.fixed && prop.fixed) &&
      piecesOf(prop).some((a) =>
        piecesOf(other).some((b) => piecesOverlap(a, b, spec.gap ?? -OVERLAP_METERS)),
      ),
  );
  return other && `${spec.gap ? "is too near" : "overlaps"} "${other.name}"`;
}

/** The task's objects for one seed, drawn again until none overlap. */
export function layOut(task: Task, seed: number): Prop[] {
  const random = seededRandom("layout", seed);
  let worst = { name: "", reason: "", placed: -1 };
  for (let layout = 0; layout < MAX_LAYOUTS; layout++) {
    const props: Prop[] = [];
    for (const spec of task.spec.objects) {
      let prop: Prop;
      let reason: string | undefined;
      let tries = 0;
      do {
        prop = propOf(task, spec, props, random);
        reason = objection(spec, prop, props);
      } while (reason && ++tries < 10);
      if (reason) {
        if (props.length > worst.placed) worst = { name: spec.name, reason, placed: props.length };
        break;
      }
      props.push(prop);
    }
    if (props.length === task.spec.objects.length) return props;
  }
  throw new EtudeError("BAD_TASK", `"${worst.name}" ${worst.reason} wherever its ranges put it.`, {
    file: task.reference,
    line: task.lines[worst.name],
    hint: "Move or widen its range, or use `on` to rest one object on another.",
  });
}

export const withParts = (props: Prop[]): Prop[] =>
  props.flatMap((prop) => [prop, ...withParts(prop.parts)]);
