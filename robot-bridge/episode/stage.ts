import { ArmControl } from "../motion/arm-control";
import type { PolicyRuntime } from "../policy/runtime";
import type { World } from "../primitives/context";
import type { Frame } from "../protocol/image";
import { SimTarget } from "../targets/sim/sim-target";
import type { Target } from "../targets/target";
import { choose } from "./choose";
import type { SceneJob } from "./job";
import { Senses } from "./senses";

const TARGETS: Record<string, (job: SceneJob, runtime?: PolicyRuntime) => Promise<Target>> = {
  sim: (job, runtime) => SimTarget.open(job.task, job.seed, runtime),
};

export interface Stage {
  target: Target;
  world: World;
}

/** Resets a target and sets up what calls need. The caller disposes of the target. */
export async function openStage(
  job: SceneJob,
  storeFrame: (frame: Frame) => Promise<number>,
  runtime?: PolicyRuntime,
): Promise<Stage> {
  const target = await choose("target", job.target ?? "sim", TARGETS)(job, runtime);
  try {
    const world: World = {
      instruction: job.task.spec.instruction,
      arms: target.robot.arms.map((arm) => new ArmControl(target, arm)),
      senses: new Senses(target, job, storeFrame),
      timeSeconds: () => target.timeSeconds,
    };
    return { target, world };
  } catch (error) {
    await target.dispose();
    throw error;
  }
}
