import { compose, IDENTITY, poseOf, transformPoint } from "../math/pose";
import { fromAxisAngle, multiply, rotate } from "../math/rotation";
import { addScaled, clamp, cross, norm, sub } from "../math/vec";
import type { Pose, Vec3 } from "../protocol/geometry";
import type { Arm, Joint, Link, RobotModel } from "../protocol/robot";

/** How the tool moves per unit of one joint's motion: linear, then angular, in the world frame. */
export type Twist = [number, number, number, number, number, number];

/** The frame of a link once its joint has moved. */
export function moveJoint({ position, wxyz }: Pose, joint: Joint, value: number): Pose {
  return joint.type === "hinge"
    ? poseOf(position, multiply(wxyz, fromAxisAngle(joint.axis, value)))
    : poseOf(addScaled(position, rotate(wxyz, joint.axis), value), wxyz);
}

/** The driven joint at the end of a train of gears: `joint` = offset + ratio × `leader`. */
export function gearsOf(
  robot: RobotModel,
  joint: Joint,
): { leader: Joint; ratio: number; offset: number } {
  const { follows } = joint;
  if (!follows) return { leader: joint, ratio: 1, offset: 0 };
  const { leader, ratio, offset } = gearsOf(
    robot,
    robot.links.find((link) => link.joint?.name === follows.joint)!.joint!,
  );
  return { leader, ratio: follows.ratio * ratio, offset: follows.offset + follows.ratio * offset };
}

/** Where a joint that nothing commands is held. */
export const restOf = ({ range }: Joint): number => clamp(0, ...range);

/** The world pose of each of `robot.links`. Joints left out are at rest; followers are worked out. */
export function linkPoses(robot: RobotModel, jointsByName: Record<string, number>): Pose[] {
  const poses = new Map<string | undefined, Pose>();
  const inOrder: Pose[] = [];
  for (const { name, parent, parentFromLink, joint } of robot.links) {
    let pose = compose(poses.get(parent) ?? IDENTITY, parentFromLink);
    if (joint) {
      const { leader, ratio, offset } = gearsOf(robot, joint);
      const value = Object.hasOwn(jointsByName, leader.name)
        ? jointsByName[leader.name]!
        : restOf(leader);
      pose = moveJoint(pose, joint, offset + ratio * value);
    }
    poses.set(name, pose);
    inOrder.push(pose);
  }
  return inOrder;
}

/** A moving joint on the way to the tool, at `offset` + `ratio` × the arm's joint `driver`. */
interface Stage {
  joint: Joint;
  /** In the frame of the stage before; the first is in the base's. */
  origin: Pose;
  driver: number;
  ratio: number;
  offset: number;
}

function linksDownTo(robot: RobotModel, name: string | undefined): Link[] {
  const link = robot.links.find((candidate) => candidate.name === name);
  return link ? [...linksDownTo(robot, link.parent), link] : [];
}

/** The kinematics of one arm, from the world to its tool. */
export class Chain {
  readonly joints: Joint[];
  readonly home: number[];
  private readonly stages: Stage[] = [];
  private readonly lastFromTool: Pose;

  /** `worldFromBase` tells where a mobile base stands now. */
  constructor(
    robot: RobotModel,
    arm: Pick<Arm, "joints" | "home" | "toolLink" | "linkFromTool">,
    private readonly worldFromBase: () => Pose = () => IDENTITY,
  ) {
    this.joints = arm.joints.map(
      (name) => robot.links.find(({ joint }) => joint?.name === name)!.joint!,
    );
    let pending = IDENTITY;
    for (const { parentFromLink, joint } of linksDownTo(robot, arm.toolLink)) {
      pending = compose(pending, parentFromLink);
      if (!joint) continue;
      const { leader, ratio, offset } = gearsOf(robot, joint);
      const driver = this.joints.indexOf(leader);
      if (driver >= 0) this.stages.push({ joint, origin: pending, driver, ratio, offset });
      pending = driver >= 0 ? IDENTITY : moveJoint(pending, joint, offset + ratio * restOf(leader));
    }
    this.lastFromTool = compose(pending, arm.linkFromTool);
    this.home = arm.home;
  }

  /** The first joint's position, and an upper bound on the tool's distance from it. */
  get reach(): { from: Vec3; meters: number } {
    const [first, ...origins] = this.stages.map(({ origin }) => origin);
    const spans = [...origins, this.lastFromTool].map((pose) => norm(pose.position));
    const strokes = this.stages.map(({ joint: { type, range } }) =>
      type === "slide" ? Math.max(...range.map(Math.abs)) : 0,
    );
    return {
      from: transformPoint(this.worldFromBase(), first!.position),
      meters: [...spans, ...strokes].reduce((sum, meters) => sum + meters),
    };
  }

  private frames(joints: readonly number[]): Pose[] {
    const frames: Pose[] = [];
    let pose = this.worldFromBase();
    for (const { joint, origin, driver, ratio, offset } of this.stages) {
      pose = moveJoint(compose(pose, origin), joint, offset + ratio * joints[driver]!);
      frames.push(pose);
    }
    return frames;
  }

  toolPose(joints: readonly number[]): Pose {
    return compose(this.frames(joints).at(-1)!, this.lastFromTool);
  }

  /** The tool's pose and the Jacobian's columns. */
  linearize(joints: readonly number[]): { tool: Pose; columns: Twist[] } {
    const frames = this.frames(joints);
    const tool = compose(frames.at(-1)!, this.lastFromTool);
    const columns = this.joints.map((): Twist => [0, 0, 0, 0, 0, 0]);
    for (let stage = 0; stage < frames.length; stage++) {
      const { joint, driver, ratio } = this.stages[stage]!;
      const { position, wxyz } = frames[stage]!;
      const axis = rotate(wxyz, joint.axis);
      const turns = joint.type === "hinge";
      const linear = turns ? cross(axis, sub(tool.position, position)) : axis;
      const column = columns[driver]!;
      for (let row = 0; row < 3; row++) {
        column[row]! += ratio * linear[row]!;
        if (turns) column[row + 3]! += ratio * axis[row]!;
      }
    }
    return { tool, columns };
  }
}
