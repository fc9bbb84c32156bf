import type { Collider } from "../../../protocol/robot";
import type { Prop } from "../objects/props";
import { pairsOf, placed, tag, type Document, type Sections } from "./xml";

/** Of a part's joint, in newtons or N·m: a drawer stays where it is left. */
const JOINT_FRICTION = { slide: 1, hinge: 0.02 };

function volumeOf({ geometry }: Collider): number {
  if (geometry.type === "mesh") return 1;
  if ("size" in geometry)
    return (
      geometry.size[0] *
      geometry.size[1] *
      geometry.size[2] *
      (geometry.type === "box" ? 1 : Math.PI / 6)
    );
  const caps = geometry.type === "capsule" ? (4 / 3) * geometry.radius : 0;
  return Math.PI * geometry.radius ** 2 * (geometry.length + caps);
}

function propXml(document: Document, prop: Prop): string {
  const { joint, form, massKg } = prop;
  const name = document.idOf("prop", prop.name);
  const volume = form.colliders.reduce((sum, collider) => sum + volumeOf(collider), 0);
  const rolls = form.colliders.length === 1 && form.colliders[0]!.geometry.type === "ellipsoid";
  const geoms = form.colliders.map((collider) =>
    document.geom(collider, {
      ...(massKg === undefined
        ? { density: form.kgPerCubicMeter }
        : { mass: (massKg * volumeOf(collider)) / volume }),
      friction: prop.friction,
      condim: rolls ? 6 : undefined,
    }),
  );
  const freedom = joint
    ? tag("joint", {
        name,
        type: joint.type,
        axis: joint.axis,
        range: joint.range,
        frictionloss: JOINT_FRICTION[joint.type],
        damping: 2 * JOINT_FRICTION[joint.type],
      })
    : prop.fixed
      ? ""
      : tag("freejoint");
  return tag(
    "body",
    { name, ...placed(prop.pose) },
    freedom,
    ...geoms,
    ...prop.parts.map((part) => propXml(document, part)),
  );
}

export function propSections(document: Document, props: Prop[]): Sections {
  const id = ({ name }: Prop): string => document.idOf("prop", name);
  return {
    worldbody: props.map((prop) => propXml(document, prop)),
    // An object's own parts touch by design.
    contact: props
      .flatMap((prop) => pairsOf([prop, ...prop.parts]))
      .map(([a, b]) => tag("exclude", { body1: id(a), body2: id(b) })),
  };
}
