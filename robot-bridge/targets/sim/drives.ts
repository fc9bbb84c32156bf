import type { Gripper, Joint, Link, RobotModel } from "../../protocol/robot";

/** A servo reaches its torque limit at this error, in radians or metres. */
const SATURATING_ERROR = 0.015;
const SERVO_LAG_SECONDS = 0.05;

/** Every gripper acts as this spring, damper and mass along its width, whatever its joints are. */
export const GRIPPER_DYNAMICS = { newtonsPerMeter: 4000, damping: 50, kg: 0.25 };

/** The motor of one joint. Actuators are in the order of `drivesOf`. */
export interface Drive {
  link: Link;
  joint: Joint;
  armature: number;
  damping: number;
  /** A position servo; absent on a finger, which is driven by force. */
  servo?: { stiffness: number; damping: number };
  /** On a finger: this joint's effort for each newton of grip. */
  finger?: { gripper: Gripper; effortPerNewton: number };
}

export function drivesOf(robot: RobotModel): Drive[] {
  const joints = robot.links.flatMap((link) => (link.joint ? [{ link, joint: link.joint }] : []));
  const drivenBy = (gripper: Gripper, { name, follows }: Joint): boolean =>
    (follows?.joint ?? name) === gripper.joint;
  return joints.map(({ link, joint }) => {
    const gripper = robot.arms
      .map((arm) => arm.gripper)
      .find((candidate) => drivenBy(candidate, joint));
    if (!gripper) {
      const stiffness = joint.maxEffort / SATURATING_ERROR;
      return {
        link,
        joint,
        armature: joint.armature,
        damping: 0,
        servo: { stiffness, damping: stiffness * SERVO_LAG_SECONDS },
      };
    }
    const sharers = joints.filter((other) => drivenBy(gripper, other.joint)).length;
    const widthPerUnit =
      gripper.shape.maxWidth / (gripper.open - gripper.closed) / (joint.follows?.ratio ?? 1);
    const share = widthPerUnit ** 2 / sharers;
    return {
      link,
      joint,
      armature: joint.armature + GRIPPER_DYNAMICS.kg * share,
      damping: GRIPPER_DYNAMICS.damping * share,
      finger: { gripper, effortPerNewton: widthPerUnit / sharers },
    };
  });
}
