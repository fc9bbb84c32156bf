import { clamp } from "../../math/vec";
import type { Arm, RobotModel } from "../../protocol/robot";
import { CONTROL_PERIOD_SECONDS, type ArmState, type Trajectory } from "../target";
import { drivesOf, GRIPPER_DYNAMICS, type Drive } from "./drives";
import { TIMESTEP_SECONDS } from "./mjcf";
import type { Physics } from "./physics";

type Motor = Drive & { actuator: number; position: number; velocity: number };

export const STEPS_PER_PERIOD = Math.round(CONTROL_PERIOD_SECONDS / TIMESTEP_SECONDS);

/** The controller of one simulated arm and its gripper. It only ever sets motor commands. */
export class SimArm {
  /** The scene's bodies that its joints move. */
  readonly bodies: number[];
  private readonly motors: Motor[];
  private readonly fingers: Motor[];
  private readonly driver: Motor;
  private trajectory: Trajectory;
  private stepsIn = 0;
  private grip: { width: number; newtons: number; setpoint: number };

  constructor(
    private readonly physics: Physics,
    robot: RobotModel,
    readonly spec: Arm,
    bodyOf: (link: string) => number,
  ) {
    const all = drivesOf(robot).map((drive, actuator) => ({
      ...drive,
      actuator,
      ...physics.addressOf(bodyOf(drive.link.name)),
    }));
    const named = (name: string): Motor => all.find(({ joint }) => joint.name === name)!;
    const { gripper, home } = spec;
    this.motors = spec.joints.map(named);
    this.fingers = all.filter(({ finger }) => finger?.gripper === gripper);
    this.driver = named(gripper.joint);
    const moved = [this.motors[0]!.link.name];
    for (const { name, parent } of robot.links)
      if (parent && moved.includes(parent)) moved.push(name);
    this.bodies = moved.map(bodyOf);

    const qpos = physics.view("qpos");
    this.motors.forEach(({ position }, joint) => (qpos[position] = home[joint]!));
    for (const {
      position,
      joint: { follows },
    } of this.fingers)
      qpos[position] = follows ? follows.offset + follows.ratio * gripper.open : gripper.open;
    this.trajectory = [home];
    const width = gripper.shape.maxWidth;
    this.grip = { width, newtons: gripper.defaultForceNewtons, setpoint: width };
  }

  private get width(): number {
    const { open, closed, shape } = this.spec.gripper;
    return (
      ((this.physics.view("qpos")[this.driver.position]! - closed) / (open - closed)) *
      shape.maxWidth
    );
  }

  private read(view: "qpos" | "qvel" | "qfrc_actuator"): number[] {
    const values = this.physics.view(view);
    return this.motors.map((motor) => values[view === "qpos" ? motor.position : motor.velocity]!);
  }

  private row(index: number): number[] {
    return this.trajectory[Math.min(index, this.trajectory.length - 1)]!;
  }

  state(): ArmState {
    return {
      joints: this.read("qpos"),
      commands: this.row(Math.floor(this.stepsIn / STEPS_PER_PERIOD)),
      velocities: this.read("qvel"),
      torques: this.read("qfrc_actuator"),
      gripperWidth: Math.max(0, this.width),
      force: this.physics.forceOn(this.bodies),
    };
  }

  follow(trajectory: Trajectory): void {
    // One NaN command would make MuJoCo drop them all.
    if (!trajectory.every((row) => row.every(Number.isFinite)))
      throw new Error("A trajectory holds a value that is not finite.");
    this.trajectory = trajectory;
    this.stepsIn = 0;
  }

  hold(): void {
    this.follow([this.read("qpos")]);
  }

  setGrip(width: number, newtons: number): void {
    // Aiming past closed keeps the full force on the thinnest things.
    const squeeze = width === 0 ? newtons / GRIPPER_DYNAMICS.newtonsPerMeter : 0;
    // A grip is kept while its force changes; anything else starts from where the fingers are.
    const setpoint =
      width === 0 && this.grip.width <= 0
        ? Math.max(this.grip.setpoint, this.width - squeeze)
        : this.width;
    this.grip = { width: width - squeeze, newtons, setpoint };
  }

  /** Sets the commands for the next physics step. */
  control(): void {
    const ctrl = this.physics.view("ctrl");
    const index = Math.floor(this.stepsIn / STEPS_PER_PERIOD);
    const t = (this.stepsIn++ % STEPS_PER_PERIOD) / STEPS_PER_PERIOD;
    const [before, from, to, after] = [
      this.row(Math.max(0, index - 1)),
      this.row(index),
      this.row(index + 1),
      this.row(index + 2),
    ];
    for (let joint = 0; joint < this.motors.length; joint++) {
      const { actuator, servo } = this.motors[joint]!;
      const [start, end] = [from[joint]!, to[joint]!];
      const speed =
        ((1 - t) * (end - before[joint]!) + t * (after[joint]! - start)) /
        (2 * CONTROL_PERIOD_SECONDS);
      // Leading by the servo's lag feeds the velocity forward.
      ctrl[actuator] = start + t * (end - start) + (speed * servo!.damping) / servo!.stiffness;
    }

    const { grip } = this;
    const travel = this.spec.gripper.metersPerSecond * TIMESTEP_SECONDS;
    grip.setpoint += clamp(grip.width - grip.setpoint, -travel, travel);
    const newtons = clamp(
      GRIPPER_DYNAMICS.newtonsPerMeter * (grip.setpoint - this.width),
      -grip.newtons,
      grip.newtons,
    );
    for (const { actuator, finger } of this.fingers)
      ctrl[actuator] = newtons * finger!.effortPerNewton;
  }
}
