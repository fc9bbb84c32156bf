import { IDENTITY } from "../../math/pose";
import type { Pose } from "../../protocol/geometry";
import type { Collider, Link, RobotModel } from "../../protocol/robot";
import { boxAt } from "./colliders";
import { drivesOf, type Drive } from "./drives";
import type { Prop } from "./objects/props";
import { FLOOR_Z, TABLE } from "./room";

export const TIMESTEP_SECONDS = 0.004;
const FINGER_FRICTION = 1;
const SURFACE_FRICTION = 0.4;
/** Of a part's joint, in newtons or N·m: a drawer stays where it is left. */
const JOINT_FRICTION = { slide: 1, hinge: 0.02 };

type Attributes = Record<string, string | number | boolean | readonly number[] | undefined>;

function tag(name: string, attributes: Attributes = {}, ...children: string[]): string {
  const text = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ` ${key}="${Array.isArray(value) ? value.join(" ") : value}"`);
  return `<${name}${text.join("")}>${children.join("")}</${name}>`;
}

const placed = ({ position, wxyz }: Pose): Attributes => ({ pos: position, quat: wxyz });

/** Users' names never enter the XML: bodies and joints go by their place in the scene. */
export const bodyTag = (sceneIndex: number): string => `b${sceneIndex}`;

class Document {
  readonly assets: string[] = [];

  constructor(private readonly bodyNames: string[]) {}

  idOf(kind: "link" | "prop", name: string): string {
    return bodyTag(
      kind === "link" ? this.bodyNames.indexOf(name) : this.bodyNames.lastIndexOf(name),
    );
  }

  geom({ geometry, bodyFromShape }: Collider, attributes: Attributes): string {
    return tag("geom", { ...this.sized(geometry), ...placed(bodyFromShape), ...attributes });
  }

  private sized(geometry: Collider["geometry"]): Attributes {
    switch (geometry.type) {
      case "cylinder":
      case "capsule":
        return { type: geometry.type, size: [geometry.radius, geometry.length / 2] };
      case "mesh": {
        const mesh = `m${this.assets.length}`;
        this.assets.push(tag("mesh", { name: mesh, vertex: geometry.positions, maxhullvert: 64 }));
        return { type: "mesh", mesh };
      }
      default: {
        const size = geometry.size.map((meters) => meters / 2);
        const isBall = geometry.type === "ellipsoid" && size.every((half) => half === size[0]);
        return isBall ? { type: "sphere", size: size[0] } : { type: geometry.type, size };
      }
    }
  }
}

function linkXml(document: Document, robot: RobotModel, drives: Drive[], link: Link): string {
  const { joint, inertia, colliders, massKg } = link;
  const name = document.idOf("link", link.name);
  const drive = drives.find((candidate) => candidate.link === link);
  const isFinger = robot.arms.some((arm) => arm.gripper.fingers.flat().includes(link.name));
  const surface = isFinger ? { friction: [FINGER_FRICTION, 0.004], condim: 4 } : {};
  return tag(
    "body",
    { name, ...placed(link.parentFromLink), gravcomp: 1 },
    inertia
      ? tag("inertial", {
          mass: massKg,
          pos: inertia.center,
          quat: inertia.wxyz,
          diaginertia: inertia.principal,
        })
      : "",
    joint && drive
      ? tag("joint", {
          name,
          type: joint.type,
          axis: joint.axis,
          range: joint.range,
          armature: drive.armature,
          damping: drive.damping,
          // So that holding the arm up counts against the torque limit.
          actuatorgravcomp: true,
          actuatorfrcrange: [-joint.maxEffort, joint.maxEffort],
        })
      : "",
    ...colliders.map((collider) =>
      document.geom(collider, { mass: massKg / colliders.length, ...surface }),
    ),
    ...robot.links
      .filter((child) => child.parent === link.name)
      .map((child) => linkXml(document, robot, drives, child)),
  );
}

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

/** Pairs that touch by design: links within two joints of each other, and an object's own parts. */
function exclusions(document: Document, robot: RobotModel, props: Prop[]): string[] {
  const lineage = (link: Link | undefined): Link[] =>
    link ? [link, ...lineage(robot.links.find(({ name }) => name === link.parent))] : [];
  const pairs = <T>(items: T[]): [T, T][] =>
    items.flatMap((a, index) => items.slice(index + 1).map((b): [T, T] => [a, b]));
  const near = pairs(robot.links.map(lineage)).filter(([a, b]) => {
    const between = [
      ...a.filter((link) => !b.includes(link)),
      ...b.filter((link) => !a.includes(link)),
    ];
    return a.at(-1) === b.at(-1) && between.filter((link) => link.joint).length <= 2;
  });
  return [
    ...near.map(([a, b]) => [a[0]!, b[0]!].map(({ name }) => document.idOf("link", name))),
    ...props
      .flatMap((prop) => pairs([prop, ...prop.parts]))
      .map((pair) => pair.map(({ name }) => document.idOf("prop", name))),
  ].map(([body1, body2]) => tag("exclude", { body1, body2 }));
}

/** `bodyNames` lists the scene's bodies: the room's, then the links, then the props. */
export function mjcfOf(robot: RobotModel, props: Prop[], bodyNames: string[]): string {
  const document = new Document(bodyNames);
  const drives = drivesOf(robot);
  const jointId = (joint: string): string =>
    document.idOf("link", robot.links.find((link) => link.joint?.name === joint)!.name);
  const room = (name: string, geom: string): string =>
    tag("body", { name: document.idOf("link", name), ...placed(IDENTITY) }, geom);
  const world = [
    room("table", document.geom(boxAt(TABLE.center, TABLE.size), {})),
    room("floor", tag("geom", { type: "plane", size: [0, 0, 1], pos: [0, 0, FLOOR_Z] })),
    ...robot.links
      .filter((link) => !link.parent)
      .map((link) => linkXml(document, robot, drives, link)),
    ...props.map((prop) => propXml(document, prop)),
  ];
  const stiff = { solref: [2 * TIMESTEP_SECONDS, 1], solimp: [0.98, 0.999, 0.001] };
  return tag(
    "mujoco",
    {},
    tag("compiler", { angle: "radian" }),
    tag("option", {
      timestep: TIMESTEP_SECONDS,
      integrator: "implicitfast",
      cone: "elliptic",
      impratio: 10,
    }),
    tag("size", { memory: `${4 + props.length}M` }),
    tag(
      "default",
      {},
      // A pair of surfaces takes the larger of its two coefficients.
      tag("geom", { ...stiff, friction: [SURFACE_FRICTION, 0.002, 0.0005] }),
      tag("joint", { solreflimit: stiff.solref, solimplimit: stiff.solimp }),
      tag("equality", stiff),
    ),
    tag("asset", {}, ...document.assets),
    tag("worldbody", {}, ...world),
    tag("contact", {}, ...exclusions(document, robot, props)),
    tag(
      "equality",
      {},
      ...drives.flatMap(({ joint: { name, follows } }) =>
        follows
          ? tag("joint", {
              joint1: jointId(name),
              joint2: jointId(follows.joint),
              polycoef: [follows.offset, follows.ratio, 0, 0, 0],
            })
          : [],
      ),
    ),
    tag(
      "actuator",
      {},
      ...drives.map(({ joint, servo }) =>
        tag(servo ? "position" : "motor", {
          joint: jointId(joint.name),
          kp: servo?.stiffness,
          kv: servo?.damping,
        }),
      ),
    ),
  );
}
