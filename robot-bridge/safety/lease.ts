import { bodyPoseAt, compose } from "../math/pose";
import { norm, sub } from "../math/vec";
import { jointDistance } from "../motion/ik";
import { EtudeError, isCallError, type ErrorInfo } from "../protocol/errors";
import type { Vec3 } from "../protocol/geometry";
import type { Frame } from "../protocol/image";
import { coordinates, fixed, millimetres } from "../protocol/text";
import type { Verdict } from "../protocol/trace";
import { bodyPosesOf, type Posture, type Setup } from "../targets/outside/setup";
import {
  CONTROL_PERIOD_SECONDS as PERIOD,
  type ArmState,
  type Trajectory,
} from "../targets/target";
import { Leeway } from "./leeway";
import { checkMotion } from "./limits";
import type { Link } from "./link";

/** A motion starts this many periods after the newest state, so that it arrives in time. */
const LEAD_PERIODS = 4;
/** Rows this few are a stretch of a yielding move. Any planned motion has more. */
const MAX_STREAMED_ROWS = 6;
const MAX_START_GAP_RADIANS = 0.05;
/** An idle arm that is further than this from its command has been moved by hand. */
const MOVED_BY_HAND_RADIANS = 0.02;
const GRIP_TICKS = { start: 50, end: 300 };
const FINGER_METERS = 0.002;
const PREVIEW_POSTURES = 30;

export type Command =
  /** `plan` is the whole motion, where `rows` are only its first few periods. */
  | { type: "follow"; arm: number; rows: Trajectory; plan?: Trajectory }
  | { type: "hold"; arm: number }
  | { type: "grip"; arm: number; widthMeters: number; forceNewtons: number };
type Of<Type> = Extract<Command, { type: Type }>;

export interface Outcome {
  arms: ArmState[];
  /** No motion or grip of that batch was sent. */
  refusal?: ErrorInfo;
}

/**
 * One run's use of a link, and the only way to move it: each motion is checked whole, approved if
 * need be, and then sent. A run's time stands still while it thinks and a real clock does not, so
 * each arm has a cursor: the moment on the target's clock that the run has reached.
 */
export class Lease {
  /** The robot's share of its limits, fixed for the run. */
  readonly speed: number;
  /** Aborted with the error that ends the run; CANCELLED if it was stopped on request. */
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly leeway = new Leeway();
  private cursors: number[] = [];
  private tares: (Vec3 | undefined)[] = [];

  constructor(private readonly link: Link) {
    if (link.status.running)
      throw new EtudeError("TARGET_BUSY", `Another run is using "${link.status.name}".`, {
        hint: "Wait for it, or stop it.",
      });
    this.speed = link.status.speed;
    link.on("halt", this.onHalt);
    link.update({ running: true });
  }

  private readonly onHalt = (reason: string, isFault: boolean): void =>
    this.ending.abort(new EtudeError(isFault ? "TARGET_FAULT" : "CANCELLED", reason));

  /** Stops the arm at once, and refuses all that follows. */
  cancel(): void {
    if (this.signal.aborted) return;
    if (this.cursors.length > 0 && this.link.status.stop === undefined) void this.link.stop();
    this.ending.abort(new EtudeError("CANCELLED", "It was stopped."));
  }

  async close(): Promise<void> {
    const { link } = this;
    if (link.isMoving) void link.stop();
    this.ending.abort(new EtudeError("CANCELLED", "The run has ended."));
    await link.until(() => link.status.stop !== "requested");
    link.off("halt", this.onHalt);
    link.update({ running: false });
  }

  async open(): Promise<{ setup: Setup; speed: number; isRealTime: boolean } & Outcome> {
    const { link, speed } = this;
    const { setup, monitor } = link;
    this.cursors = link.movers.map(() => link.seconds);
    // A real sensor has a bias, and may feel the gripper's weight.
    if (!setup.simulated) this.tares = monitor.latest!.arms.map(({ force }) => force);
    return { setup, speed, isRealTime: !link.isLockstep, ...(await this.sync([])) };
  }

  /** Sends commands, and lets one control period pass. */
  async step(commands: Command[]): Promise<Outcome> {
    const { link } = this;
    const refusal = await this.apply(commands);
    if (link.isLockstep) {
      const { seconds } = link;
      await link.driver.advance!(PERIOD);
      if (!(link.seconds > seconds))
        throw new EtudeError("TARGET_FAULT", "The target's clock did not advance when told to.");
      this.cursors.fill(link.seconds);
    } else {
      this.skipIdleTime(link.seconds - PERIOD);
      this.cursors = this.cursors.map((cursor) => cursor + PERIOD);
      await link.until(
        () => link.seconds > Math.max(...this.cursors) - 1e-6,
        Infinity,
        this.signal,
      );
    }
    return { ...this.outcome(), refusal };
  }

  /** Sends commands, and brings the idle arms' states up to date. No time passes for the run. */
  async sync(commands: Command[]): Promise<Outcome> {
    const { link } = this;
    const refusal = await this.apply(commands);
    this.skipIdleTime(link.seconds);
    link.movers.forEach((mover, arm) => {
      const { joints } = link.monitor.at(arm, link.seconds);
      const isIdle = !link.isLockstep && mover.endSeconds < this.cursors[arm]!;
      if (isIdle && jointDistance(joints, mover.commandAt(link.seconds)) > MOVED_BY_HAND_RADIANS)
        mover.drop();
    });
    return { ...this.outcome(), refusal };
  }

  async capture(camera: string): Promise<Omit<Frame, "timeSeconds">> {
    const { link } = this;
    const { setup, seconds: notBefore } = link;
    const source = setup.poseSources[camera];
    const fault = (what: string) =>
      new EtudeError("TARGET_FAULT", `The camera "${camera}" ${what}.`);
    this.signal.throwIfAborted();
    const { seconds, intrinsics, rgb, depthMeters, instanceIds, ...frame } =
      await link.driver.capture(camera, notBefore);
    if (seconds < notBefore - 0.001)
      throw fault(`gave a frame from ${fixed(notBefore - seconds, 2)} s before it was asked`);
    const pixels = intrinsics.width * intrinsics.height;
    if (
      [rgb.length / 3, depthMeters.length, instanceIds?.length ?? pixels].some((n) => n !== pixels)
    )
      throw fault(`gave images that are not ${intrinsics.width}×${intrinsics.height}`);
    if (source !== "mount" && !frame.worldFromCamera && !link.isCalibrating(camera))
      throw fault("has no known pose");

    const { body, mountFromCamera } = setup.scene.cameras.find(({ name }) => name === camera)!;
    const poses = bodyPosesOf(
      setup,
      setup.arms.map((_, arm) => link.monitor.at(arm, seconds)),
    );
    const mounted =
      body === undefined ? mountFromCamera : compose(bodyPoseAt(poses, body), mountFromCamera);
    const worldFromCamera = source === "mount" ? mounted : (frame.worldFromCamera ?? mounted);
    return { camera, intrinsics, worldFromCamera, rgb, depthMeters, bodyIds: instanceIds };
  }

  /** The target's verdict or else, on hardware, the operator's. */
  async judge(): Promise<{ verdict?: Verdict; stateHash?: string }> {
    const { driver, operator, setup } = this.link;
    this.signal.throwIfAborted();
    const judged = (await driver.judge?.()) ?? {};
    if (judged.verdict || setup.simulated) return judged;
    const choice = await operator?.ask(
      { kind: "verdict", message: "Did it do the task?", choices: ["success", "failure", "skip"] },
      this.signal,
    );
    if (choice === undefined || choice === "skip") return judged;
    const success = choice === "success";
    const check = {
      predicate: "the operator's verdict",
      passed: success,
      detail: `marked as a ${choice}`,
    };
    return { ...judged, verdict: { success, checks: [check] } };
  }

  private outcome(): Outcome {
    this.signal.throwIfAborted();
    const { monitor, movers } = this.link;
    const arms = this.cursors.map((cursor, arm): ArmState => {
      const { force, ...reading } = monitor.at(arm, cursor);
      const tared = force && sub(force, this.tares[arm] ?? [0, 0, 0]);
      return { ...reading, force: tared, commands: movers[arm]!.commandAt(cursor) };
    });
    return { arms };
  }

  private skipIdleTime(toSeconds: number): void {
    this.link.movers.forEach(({ endSeconds }, arm) => {
      const cursor = this.cursors[arm]!;
      if (endSeconds < cursor + 1e-6) this.cursors[arm] = Math.max(cursor, toSeconds);
    });
  }

  private async apply(commands: Command[]): Promise<ErrorInfo | undefined> {
    this.signal.throwIfAborted();
    if (commands.length === 0) return undefined;
    const { link } = this;
    const of = <Type extends Command["type"]>(type: Type) =>
      commands.filter((command): command is Of<Type> => command.type === type);
    const [follows, grips] = [of("follow"), of("grip")];
    await this.hold(of("hold").map(({ arm }) => arm));
    if (follows.length + grips.length === 0) return undefined;
    link.admit();
    try {
      for (const follow of follows) await this.check(follow, follows);
      let hasAsked = false;
      for (const command of [...follows, ...grips])
        if (await this.approve(command)) hasAsked = true;
      // While a person was deciding, another arm may have gone on, and this one been moved.
      if (hasAsked) for (const follow of follows) await this.check(follow, follows);
      this.signal.throwIfAborted();
      for (const follow of follows) this.checkStart(follow);
    } catch (error) {
      this.signal.throwIfAborted();
      if (error instanceof EtudeError && isCallError(error.code)) return error.info;
      throw error;
    }
    for (const { arm, rows, plan } of follows) {
      const goesOn = !plan && rows.length <= MAX_STREAMED_ROWS;
      const lead = link.isLockstep || goesOn ? 0 : LEAD_PERIODS * PERIOD;
      this.cursors[arm] = link.seconds + lead;
      link.move(arm, rows, this.cursors[arm]);
    }
    await Promise.all(grips.map((grip) => this.grip(grip)));
    return undefined;
  }

  private async hold(arms: number[]): Promise<void> {
    const { link } = this;
    // An arm without a motion, as after a refusal, has nothing to give up.
    const held = arms.filter((arm) => link.movers[arm]!.endSeconds > -Infinity);
    if (held.length === 0) return;
    const othersMove = link.movers.some(
      (it, arm) => !held.includes(arm) && it.endSeconds > link.seconds,
    );
    if (link.isLockstep || othersMove) {
      for (const arm of held)
        link.move(arm, [link.monitor.at(arm, link.seconds).joints], link.seconds);
      return;
    }
    await link.stop();
    if (link.status.stop !== "confirmed") await link.halt("The arm did not come to rest.", true);
    this.signal.throwIfAborted();
  }

  private async check({ arm, rows, plan }: Of<"follow">, batch: Of<"follow">[]): Promise<void> {
    const { link, speed, leeway } = this;
    const posturesAt = (row: number): Posture[] =>
      link.movers.map((mover, other) => {
        const own = batch.find((follow) => follow.arm === other);
        const path = own?.plan ?? own?.rows;
        const joints = path?.[row] ?? path?.at(-1) ?? mover.commandAt(link.seconds + row * PERIOD);
        return { ...link.monitor.at(other, link.seconds), joints };
      });
    if (plan) await checkMotion(link.setup, { arm, rows: plan, speed, posturesAt }, leeway);
    const streamed = rows.length <= MAX_STREAMED_ROWS;
    await checkMotion(link.setup, { arm, rows, speed, streamed, posturesAt }, leeway);
  }

  private checkStart({ arm, rows }: Of<"follow">): void {
    const { monitor, seconds, movers, isLockstep } = this.link;
    const mover = movers[arm]!;
    const isCommanded = isLockstep || mover.endSeconds > this.cursors[arm]! - PERIOD;
    const now = isCommanded ? mover.commandAt(seconds) : monitor.at(arm, seconds).joints;
    const radians = jointDistance(rows[0]!, now);
    if (radians > MAX_START_GAP_RADIANS)
      throw new EtudeError(
        "BLOCKED",
        `The arm is ${fixed(radians, 2)} rad from where this motion starts.`,
        {
          moved: false,
          hint: "It has moved since the motion was planned. Make the call again.",
        },
      );
  }

  /** Returns whether it had to ask. */
  private async approve(command: Of<"follow" | "grip">): Promise<boolean> {
    const { status, operator } = this.link;
    const question = status.preview && this.describe(command);
    if (!question) return false;
    const choices = ["approve", "reject"];
    const choice = await operator?.ask({ kind: "move", ...question, choices }, this.signal);
    // It ends the run: a policy that could catch it would only try something else.
    if (choice !== "approve") await this.link.halt("The operator rejected a move.");
    return true;
  }

  private describe(command: Of<"follow" | "grip">) {
    const { setup, monitor } = this.link;
    const { arm } = command;
    const whose = setup.arms.length > 1 ? `the ${setup.robot.arms[arm]!.name} arm's` : "the";
    if (command.type === "grip") {
      const { widthMeters, forceNewtons } = command;
      if (widthMeters === 0) return { message: `Close ${whose} gripper with ${forceNewtons} N?` };
      return { message: `Open ${whose} gripper to ${millimetres(widthMeters)}?` };
    }
    const rows = command.plan ?? command.rows;
    if (!command.plan && rows.length <= MAX_STREAMED_ROWS) return undefined;
    const shown = Array.from(
      { length: PREVIEW_POSTURES },
      (_, at) => rows[Math.round((at * (rows.length - 1)) / (PREVIEW_POSTURES - 1))]!,
    );
    const toolPath = shown.map((joints) => monitor.chains[arm]!.toolPose(joints).position);
    const { arms } = monitor.latest!;
    const bodyPoses = shown.map((joints) =>
      bodyPosesOf(setup, arms.with(arm, { ...arms[arm]!, joints })),
    );
    const seconds = (rows.length - 1) * PERIOD;
    const goal = toolPath.at(-1)!;
    const message = `Move ${whose} tool by ${millimetres(norm(sub(goal, toolPath[0]!)))} to (${coordinates(goal)}) in ${fixed(seconds, 1)} s?`;
    return { message, preview: { seconds, toolPath, bodyPoses } };
  }

  private async grip({ arm, widthMeters, forceNewtons }: Of<"grip">): Promise<void> {
    const { link, signal } = this;
    const { gripper: map } = link.setup.arms[arm]!;
    const { maxWidth } = link.setup.robot.arms[arm]!.gripper.shape;
    const position = map && map.closed + ((map.open - map.closed) * widthMeters) / maxWidth;
    const width = () => link.monitor.latest!.arms[arm]!.gripperWidth;
    const before = width();
    link.admit();
    const sent = link.driver.grip({ arm, widthMeters, forceNewtons, position });
    if (link.isLockstep) return sent;
    let isDone = false;
    sent.then(
      () => (isDone = true),
      (error: Error) => void (signal.aborted || link.halt(error.message, true)),
    );
    // A moving arm must stay watched. Otherwise wait: fingers that are slow to start look like a grasp.
    if (link.isMoving) return;
    await link.until(() => isDone, GRIP_TICKS.end, signal);
    const hasBegun = () =>
      Math.abs(width() - before) > FINGER_METERS || Math.abs(width() - widthMeters) < FINGER_METERS;
    await link.until(hasBegun, GRIP_TICKS.start, signal);
  }
}
