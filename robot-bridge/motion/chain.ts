import { compose, IDENTITY, poseOf, transformPoint } from "../math/pose";
import { fromAxisAngle, multiply, rotate } from "../math/rotation";
import { addScaled, cross, norm, sub } from "../math/vec";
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

/** The world pose of each of `robot.links`. Joints left out are at 0; followers are worked out. */
export function linkPoses(robot: RobotModel, jointsByName: Record<string, number>): Pose[] {
  const given = (name: string): number =>
    Object.hasOwn(jointsByName, name) ? jointsByName[name]! : 0;
  const poses = new Map<string | undefined, Pose>();
  return robot.links.map(({ name, parent, parentFromLink, joint }) => {
    let pose = compose(poses.get(parent) ?? IDENTITY, parentFromLink);
    if (joint) {
      const { follows } = joint;
      const value = follows
        ? follows.offset + follows.ratio * given(follows.joint)
        : given(joint.name);
      pose = moveJoint(pose, joint, value);
    }
    poses.set(name, pose);
    return pose;
  });
}

function linksDownTo(robot: RobotModel, name: string | undefined): Link[] {
  const link = robot.links.find((candidate) => candidate.name === name);
  return link ? [...linksDownTo(robot, link.parent), link] : [];
}

/** The kinematics of one arm, from the world to its tool. */
export class Chain {
  readonly joints: Joint[] = [];
  readonly home: number[];
  /** Each joint's frame in the frame of the one before; the first is in the base's. */
  private readonly origins: Pose[] = [];
  private readonly lastFromTool: Pose;

  /** `worldFromBase` tells where a mobile base stands now. */
  constructor(
    robot: RobotModel,
    arm: Arm,
    private readonly worldFromBase: () => Pose = () => IDENTITY,
  ) {
    let pending = IDENTITY;
    for (const { parentFromLink, joint } of linksDownTo(robot, arm.toolLink)) {
      pending = compose(pending, parentFromLink);
      if (!joint || !arm.joints.includes(joint.name)) continue;
      this.joints.push(joint);
      this.origins.push(pending);
      pending = IDENTITY;
    }
    this.lastFromTool = compose(pending, arm.linkFromTool);
    this.home = arm.home;
  }

  /** The first joint's position, and an upper bound on the tool's distance from it. */
  get reach(): { from: Vec3; meters: number } {
    const spans = [...this.origins.slice(1), this.lastFromTool].map((pose) => norm(pose.position));
    const strokes = this.joints.map(({ type, range }) =>
      type === "slide" ? Math.max(...range.map(Math.abs)) : 0,
    );
    return {
      from: transformPoint(this.worldFromBase(), this.origins[0]!.position),
      meters: [...spans, ...strokes].reduce((sum, meters) => sum + meters),
    };
  }

  private frames(joints: readonly number[]): Pose[] {
    let pose = this.worldFromBase();
    return this.joints.map(
      (joint, index) =>
        (pose = moveJoint(compose(pose, this.origins[index]!), joint, joints[index]!)),
    );
  }

  toolPose(joints: readonly number[]): Pose {
    return compose(this.frames(joints).at(-1)!, this.lastFromTool);
  }

  /** The tool's pose and the Jacobian's columns. */
  linearize(joints: readonly number[]): { tool: Pose; columns: Twist[] } {
    const frames = this.frames(joints);
    const tool = compose(frames.at(-1)!, this.lastFromTool);
    const columns = this.joints.map((joint, index): Twist => {
      const { position, wxyz } = frames[index]!;
      const axis = rotate(wxyz, joint.axis);
      if (joint.type === "slide") return [axis[0], axis[1], axis[2], 0, 0, 0];
      const linear = cross(axis, sub(tool.position, position));
      return [linear[0], linear[1], linear[2], axis[0], axis[1], axis[2]];
    });
    return { tool, columns };
  }
}
