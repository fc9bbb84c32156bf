import { STATUS } from "./messages";

const STALL_SECONDS = 0.2;
const FRANKA_GRASP_TOLERANCE = 0.005;

/** Franka's gripper server, or ros2_control's with a Robotiq behind it. */
export class GripperController {
  active: any;
  private wanted = 0;
  private rest = { width: 0, since: 0 };

  constructor(private readonly robot) {}

  get type() {
    const name = this.robot.traps.parallelGripper ? "ParallelGripperCommand" : "GripperCommand";
    return `control_msgs/action/${name}`;
  }

  private get width() {
    return this.robot.sim.armState(this.robot.arm).gripperWidth;
  }

  rejection({ command }) {
    return this.robot.traps.parallelGripper && command.position?.length !== 1
      ? "one position is needed"
      : undefined;
  }

  start(goal) {
    const { sim, arm, profile, now } = this.robot;
    const { position, max_effort, effort } = goal.args.command;
    const { shape, defaultForceNewtons } = sim.robot.arms[0].gripper;
    const { open, closed } = profile.gripper;
    const width = (shape.maxWidth * ([position].flat()[0] - closed)) / (open - closed);
    this.active?.finish(STATUS.canceled, this.result(false));
    this.active = goal;
    // The full width, given to Franka's server, is twice what the hand can do.
    if (width > shape.maxWidth + 1e-6 || width < -1e-6) return this.end(STATUS.aborted, false);
    this.wanted = width < 1e-6 ? 0 : width;
    this.rest = { width: this.width, since: now };
    sim.grip(arm, this.wanted, max_effort || effort?.[0] || defaultForceNewtons);
  }

  /** The fingers stay where they are, and so stop squeezing. */
  cancel() {
    this.robot.sim.grip(this.robot.arm, this.width + 0.002, 1);
    this.end(STATUS.canceled, false);
  }

  step() {
    if (!this.active) return;
    const { now, profile } = this.robot;
    if (Math.abs(this.width - this.rest.width) > 2e-4)
      this.rest = { width: this.width, since: now };
    if (now - this.rest.since < STALL_SECONDS) return;
    const reached = Math.abs(this.width - this.wanted) < FRANKA_GRASP_TOLERANCE;
    this.end(
      reached || !profile.gripper.abortsOnObject ? STATUS.succeeded : STATUS.aborted,
      reached,
    );
  }

  private result(reached_goal) {
    const { profile, traps, gripperPosition } = this.robot;
    const position = profile.gripper.abortsOnObject ? this.width : gripperPosition;
    const outcome = { stalled: !reached_goal && !profile.gripper.abortsOnObject, reached_goal };
    return traps.parallelGripper
      ? { state: { name: [profile.gripper.joints[0]], position: [position] }, ...outcome }
      : { position, effort: 0, ...outcome };
  }

  private end(status, reached) {
    this.active.finish(status, this.result(reached));
    this.active = undefined;
  }
}
