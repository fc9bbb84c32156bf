import type { ArmControl } from "../motion/arm-control";
import type { Joint, RobotModel } from "../protocol/robot";
import type { Samples, Signal } from "../protocol/trace";
import type { Target } from "../targets/target";

const NO_FORCE = [NaN, NaN, NaN];

function jointSignals(group: string, joints: Joint[]): Signal[] {
  const perJoint = (
    quantity: Signal["quantity"],
    units: [hinge: string, slide: string],
    limits: (joint: Joint) => [number, number],
  ): Signal[] =>
    joints.map((joint) => ({
      group,
      quantity,
      name: joint.name,
      unit: units[joint.type === "hinge" ? 0 : 1],
      limits: limits(joint),
    }));
  return [
    ...perJoint("position", ["rad", "m"], ({ range }) => range),
    ...perJoint("command", ["rad", "m"], ({ range }) => range),
    ...perJoint("velocity", ["rad/s", "m/s"], ({ maxSpeed }) => [-maxSpeed, maxSpeed]),
    ...perJoint("torque", ["N·m", "N"], ({ maxEffort }) => [-maxEffort, maxEffort]),
  ];
}

const perAxis = (
  group: string,
  quantity: Signal["quantity"],
  axes: string,
  unit: string,
): Signal[] => [...axes].map((name) => ({ group, quantity, name, unit }));

function armSignals({ name: group, chain, spec }: ArmControl): Signal[] {
  return [
    ...jointSignals(group, chain.joints),
    {
      group,
      quantity: "gripperWidth",
      name: "width",
      unit: "m",
      limits: [0, spec.gripper.shape.maxWidth],
    },
    ...perAxis(group, "toolPosition", "xyz", "m"),
    ...perAxis(group, "toolRotation", "wxyz", ""),
    ...perAxis(group, "force", "xyz", "N"),
  ];
}

function baseSignals({ base, links }: RobotModel): Signal[] {
  if (!base) return [];
  const joints = base.joints.map((name) => links.find(({ joint }) => joint?.name === name)!.joint!);
  return [...jointSignals("base", joints), ...perAxis("base", "force", "xyz", "N")];
}

/** Gathers the streams, one row for each control period, until they are taken. */
export class Recorder {
  readonly signals: Signal[];
  private rows: { seconds: number; values: number[]; poses: Float64Array }[] = [];

  constructor(
    private readonly target: Target,
    private readonly arms: ArmControl[],
  ) {
    this.signals = [...arms.flatMap(armSignals), ...baseSignals(target.robot)];
  }

  get rowCount(): number {
    return this.rows.length;
  }

  sample(): void {
    const values: number[] = [];
    for (const { state, tool } of this.arms) {
      values.push(...state.joints, ...state.commands, ...state.velocities, ...state.torques);
      values.push(state.gripperWidth, ...tool.position, ...tool.wxyz, ...(state.force ?? NO_FORCE));
    }
    if (this.target.base) {
      const { joints, commands, velocities, torques, force = NO_FORCE } = this.target.base.state;
      values.push(...joints, ...commands, ...velocities, ...torques, ...force);
    }
    this.rows.push({ seconds: this.target.timeSeconds, values, poses: this.target.bodyPoses() });
  }

  take(): Samples {
    const rows = this.rows.splice(0);
    const poseValues = rows[0]?.poses.length ?? 0;
    const signals = new Float32Array(rows.length * this.signals.length);
    const bodyPoses = new Float32Array(rows.length * poseValues);
    rows.forEach(({ values, poses }, row) => {
      signals.set(values, row * this.signals.length);
      bodyPoses.set(poses, row * poseValues);
    });
    return { timesSeconds: Float64Array.from(rows, (row) => row.seconds), signals, bodyPoses };
  }
}
