import { z } from "zod";
import { poseOf, transformPoint } from "../math/pose";
import { add, norm } from "../math/vec";
import type { ArmControl } from "../motion/arm-control";
import { Execution } from "../motion/execute";
import { freePath, jointLine, jointsFor, straightPath, type JointPath } from "../motion/paths";
import { timePath } from "../motion/timing";
import { EtudeError } from "../protocol/errors";
import { Pose, Quat, Vec3 } from "../protocol/geometry";
import { coordinates, fixed } from "../protocol/text";
import type { Trajectory } from "../targets/target";
import type { CallContext } from "./context";
import { definePrimitive } from "./define";
import { letGripSettle, noticeSlip } from "./gripping";
import { armOption, unitQuat } from "./schemas";

const group = "Moving";
const DEFAULT_SPEED = 0.4;
const APPROACH_SPEED = 0.2;
/** Slow enough to stop within a millimetre of first touch. */
const GUARDED_SPEED = 0.04;
const MAX_SPEED = 2;

const Goal = z.union([z.object({ position: Vec3, wxyz: Quat.optional() }), Vec3]).meta({
  id: "Goal",
  description: "A tool pose, or a position at which the tool keeps its rotation.",
});

const MoveOptions = z
  .strictObject({
    arm: armOption,
    speed: z
      .number()
      .min(0.001)
      .optional()
      .describe(`The tool's top speed in m/s; ${DEFAULT_SPEED} if absent.`),
    untilForce: z
      .number()
      .positive()
      .optional()
      .describe(
        `Stop without an error on meeting this many newtons. Lowers the default speed to ${GUARDED_SPEED}.`,
      ),
  })
  .meta({ id: "MoveOptions" });
type MoveOptions = z.infer<typeof MoveOptions>;

const MoveResult = z
  .object({
    pose: Pose.describe("Where the tool ended."),
    stopped: z
      .boolean()
      .describe("Contact ended the move: by untilForce, or within 6 mm of the goal."),
    force: z.number().describe("Newtons on the arm at the end."),
    trackingError: z.number().describe("The tool's greatest distance from its planned path."),
  })
  .meta({ id: "MoveResult" });

export const forceOn = (arm: ArmControl): number => norm(arm.state.force ?? [0, 0, 0]);

const commandedPose = ({ chain, state }: ArmControl): Pose => chain.toolPose(state.commands);

function poseFor(arm: ArmControl, goal: z.infer<typeof Goal>): Pose {
  const { position, wxyz } = Array.isArray(goal) ? { position: goal, wxyz: undefined } : goal;
  return poseOf(position, wxyz ? unitQuat(wxyz) : commandedPose(arm).wxyz);
}

function speedOf({ speed, untilForce }: MoveOptions, usual = DEFAULT_SPEED): number {
  if (speed === undefined) return untilForce === undefined ? usual : GUARDED_SPEED;
  if (speed <= MAX_SPEED) return speed;
  throw new EtudeError(
    "LIMIT",
    `A speed of ${speed} m/s is beyond the limit of ${MAX_SPEED} m/s.`,
    {
      value: speed,
      moved: false,
      hint: "Speeds are in metres per second.",
    },
  );
}

async function execute(
  context: CallContext,
  arm: ArmControl,
  trajectory: Trajectory,
  options: MoveOptions,
): Promise<z.infer<typeof MoveResult>> {
  if (options.untilForce !== undefined && !arm.state.force) {
    throw new EtudeError("UNSUPPORTED", "This target senses no force, so untilForce cannot work.", {
      value: options.untilForce,
      moved: false,
      hint: "Move to a known pose instead.",
    });
  }
  const execution = new Execution(arm, trajectory, options);
  context.evidence.push(execution.evidence);
  let end: { stopped: boolean } | undefined;
  try {
    end = await context.until(() => execution.poll());
    if (!end.stopped) await letGripSettle(context, arm);
    const place = coordinates(arm.tool.position);
    context.summary = end.stopped
      ? `touched at ${place} · ${fixed(forceOn(arm), 0)} N`
      : `at ${place}`;
    return {
      pose: arm.tool,
      stopped: end.stopped,
      force: forceOn(arm),
      trackingError: execution.evidence.trackingErrorMeters,
    };
  } finally {
    execution.finish(end?.stopped === false);
    noticeSlip(context, arm);
  }
}

function travel(
  context: CallContext,
  options: MoveOptions = {},
  pathFor: (arm: ArmControl) => JointPath,
) {
  const arm = context.claim(options.arm, "arm");
  return execute(context, arm, timePath(arm.chain, pathFor(arm), speedOf(options)), options);
}

export const moveTo = definePrimitive({
  name: "moveTo",
  kind: "call",
  group,
  summary: "Moves the tool to a pose, by a path of the bridge's choosing.",
  doc: "Like every move, it throws UNREACHABLE before moving, and COLLISION or BLOCKED on the way.",
  example: "await moveTo(toolPose([0.5, 0, 0.1]), { approach: 0.1 });",
  parameters: {
    goal: Goal,
    options: MoveOptions.extend({
      approach: z
        .number()
        .min(0)
        .max(1)
        .optional()
        .describe("Arrive in a straight line from this far back along the tool's axis."),
    }).optional(),
  },
  result: MoveResult,
  run({ goal, options = {} }, context) {
    if (!options.approach)
      return travel(context, options, (arm) =>
        freePath(arm.chain, arm.state.commands, poseFor(arm, goal)),
      );
    const arm = context.claim(options.arm, "arm");
    const { chain, state } = arm;
    const pose = poseFor(arm, goal);
    jointsFor(chain, state.commands, pose);
    const standoff = poseOf(transformPoint(pose, [0, 0, -options.approach]), pose.wxyz);
    const transit = freePath(chain, state.commands, standoff);
    const arrival = straightPath(chain, transit.at(-1)!, pose);
    const trajectory = [
      ...timePath(chain, transit, speedOf({ speed: options.speed })),
      ...timePath(chain, arrival, Math.min(APPROACH_SPEED, speedOf(options))).slice(1),
    ];
    return execute(context, arm, trajectory, options);
  },
});

export const moveLinear = definePrimitive({
  name: "moveLinear",
  kind: "call",
  group,
  summary: "Moves the tool to a pose in a straight line.",
  example: "await moveLinear([0.5, 0.1, 0.2], { speed: 0.1 });",
  parameters: { goal: Goal, options: MoveOptions.optional() },
  result: MoveResult,
  run: ({ goal, options }, context) =>
    travel(context, options, (arm) =>
      straightPath(arm.chain, arm.state.commands, poseFor(arm, goal)),
    ),
});

export const moveBy = definePrimitive({
  name: "moveBy",
  kind: "call",
  group,
  summary: "Shifts the tool in a straight line, keeping its rotation.",
  example: "await moveBy([0, 0, -0.1], { untilForce: 5 });",
  parameters: {
    offset: Vec3,
    options: MoveOptions.extend({
      frame: z
        .enum(["world", "tool"])
        .optional()
        .describe('The offset\'s frame; "world" if absent.'),
    }).optional(),
  },
  result: MoveResult,
  run: ({ offset, options }, context) =>
    travel(context, options, (arm) => {
      const from = commandedPose(arm);
      const to =
        options?.frame === "tool" ? transformPoint(from, offset) : add(from.position, offset);
      return straightPath(arm.chain, arm.state.commands, poseOf(to, from.wxyz));
    }),
});

function checkedJoints({ chain }: ArmControl, joints: number[]): number[] {
  if (joints.length !== chain.joints.length) {
    throw new EtudeError(
      "BAD_ARGUMENT",
      `This arm has ${chain.joints.length} joints, not ${joints.length}.`,
      {
        value: joints,
        moved: false,
        hint: "Start from robotState().joints.",
      },
    );
  }
  chain.joints.forEach(({ name, range }, joint) => {
    const value = joints[joint]!;
    if (value >= range[0] && value <= range[1]) return;
    throw new EtudeError(
      "LIMIT",
      `${name} cannot go to ${fixed(value, 3)}: its range is ${coordinates(range, 3)}.`,
      {
        value,
        moved: false,
        hint: "Angles are in radians.",
      },
    );
  });
  return joints;
}

export const moveJoints = definePrimitive({
  name: "moveJoints",
  kind: "call",
  group,
  summary: "Moves every joint straight to a position.",
  doc: "Throws LIMIT for a position outside a joint's range.",
  example: "await moveJoints([0, -0.3, 0, -2.2, 0, 1.9, 0.8]);",
  parameters: { joints: z.array(z.number()), options: MoveOptions.optional() },
  result: MoveResult,
  run: ({ joints, options }, context) =>
    travel(context, options, (arm) => jointLine(arm.state.commands, checkedJoints(arm, joints))),
});

export const home = definePrimitive({
  name: "home",
  kind: "call",
  group,
  summary: "Returns the arm to its starting posture, clear of the scene camera's view.",
  example: "await home();",
  parameters: { options: MoveOptions.optional() },
  result: MoveResult,
  run: ({ options }, context) =>
    travel(context, options, (arm) => jointLine(arm.state.commands, arm.chain.home)),
});

export const solveIk = definePrimitive({
  name: "solveIk",
  kind: "call",
  group,
  summary: "Finds joint positions for a tool pose, near the present ones, without moving.",
  doc: "Throws UNREACHABLE if there are none.",
  example: "const joints = await solveIk(toolPose([0.5, 0, 0.2]));",
  parameters: { goal: Goal, options: z.strictObject({ arm: armOption }).optional() },
  result: z.array(z.number()),
  run({ goal, options }, context) {
    const arm = context.arm(options?.arm);
    const joints = jointsFor(arm.chain, arm.state.commands, poseFor(arm, goal));
    context.summary = coordinates(joints);
    return joints;
  },
});
