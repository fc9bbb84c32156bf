import { EtudeError } from "../protocol/errors";
import type { Pose } from "../protocol/geometry";
import type { Arm } from "../protocol/robot";
import type { ArmState, Target } from "../targets/target";
import { Chain } from "./chain";

/** Fingers that stop closer together than this hold nothing. */
export const EMPTY_GRIP_METERS = 0.001;

/** One arm of a target, and what the bridge knows of it between calls. */
export class ArmControl {
  readonly chain: Chain;
  /** The width at which the fingers stopped on something, until they open or it slips. */
  heldWidth: number | undefined;
  private readonly claimed = new Set<"arm" | "gripper">();
  private measured: { state: ArmState; tool: Pose } | undefined;

  constructor(
    readonly target: Target,
    readonly spec: Arm,
  ) {
    this.chain = new Chain(target.robot, spec);
  }

  get name(): string {
    return this.spec.name;
  }

  get state(): ArmState {
    return this.target.armState(this.name);
  }

  /** Where the tool is, by the measured joints. */
  get tool(): Pose {
    const { state } = this;
    if (this.measured?.state !== state)
      this.measured = { state, tool: this.chain.toolPose(state.joints) };
    return this.measured.tool;
  }

  get holding(): boolean {
    return this.heldWidth !== undefined && this.state.gripperWidth > EMPTY_GRIP_METERS;
  }

  /** Returns the function that gives it back. */
  claim(part: "arm" | "gripper"): () => void {
    if (this.claimed.has(part)) {
      throw new EtudeError("BUSY", `The ${part} is still carrying out an earlier call.`, {
        value: this.name,
        moved: false,
        hint: "Await that call first.",
      });
    }
    this.claimed.add(part);
    return () => this.claimed.delete(part);
  }
}
