import type { Link, RobotModel } from "../../../protocol/robot";
import { drivesOf, type Drive } from "../drives";
import { roomSections } from "./room";
import { pairsOf, placed, tag, type Document, type Sections } from "./xml";

const FINGER_FRICTION = 1;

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

/** Links within two joints of each other, which overlap by design. */
export function neighbouringLinks(robot: RobotModel): [Link, Link][] {
  const lineage = (link: Link | undefined): Link[] =>
    link ? [link, ...lineage(robot.links.find(({ name }) => name === link.parent))] : [];
  return pairsOf(robot.links.map(lineage))
    .filter(([a, b]) => {
      const between = [
        ...a.filter((link) => !b.includes(link)),
        ...b.filter((link) => !a.includes(link)),
      ];
      return a.at(-1) === b.at(-1) && between.filter((link) => link.joint).length <= 2;
    })
    .map(([a, b]) => [a[0]!, b[0]!]);
}

export function robotSections(document: Document, robot: RobotModel): Sections {
  const drives = drivesOf(robot);
  const id = ({ name }: Link): string => document.idOf("link", name);
  const jointId = (joint: string): string =>
    id(robot.links.find((link) => link.joint?.name === joint)!);
  return {
    worldbody: [
      ...roomSections(document, robot).worldbody!,
      ...robot.links
        .filter((link) => !link.parent)
        .map((link) => linkXml(document, robot, drives, link)),
    ],
    contact: neighbouringLinks(robot).map(([a, b]) =>
      tag("exclude", { body1: id(a), body2: id(b) }),
    ),
    equality: drives.flatMap(({ link, joint: { follows } }) =>
      follows
        ? tag("joint", {
            joint1: id(link),
            joint2: jointId(follows.joint),
            polycoef: [follows.offset, follows.ratio, 0, 0, 0],
          })
        : [],
    ),
    actuator: drives.map(({ link, servo }) =>
      tag(servo ? "position" : "motor", {
        joint: id(link),
        kp: servo?.stiffness,
        kv: servo?.damping,
      }),
    ),
  };
}
