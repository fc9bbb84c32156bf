import { setImmediate } from "node:timers/promises";
import { Chain } from "../motion/chain";
import { jointDistance } from "../motion/ik";
import { Figure } from "../motion/planning/figure";
import { colliderSolid, gapBetween, meetingPoint } from "../motion/planning/solid";
import { EtudeError } from "../protocol/errors";
import type { Vec3 } from "../protocol/geometry";
import { coordinates, fixed } from "../protocol/text";
import { colliderOf, jointsByName, type Box, type Posture } from "../targets/outside/setup";
import type { Setup } from "../targets/outside/setup";
import { CONTROL_PERIOD_SECONDS, type Trajectory } from "../targets/target";
import { Leeway } from "./leeway";

/** For rounding only. */
const TOLERANCE = 1.01;
/** Shapes are compared whenever a joint has turned this far: about a centimetre at the tool. */
const CHECK_EVERY_RADIANS = 0.012;
/** A shallower overlap of the robot's own rough hulls is a brush, as it is for the planner. */
const SELF_OVERLAP_METERS = 0.005;
/** A check gives way this often, so that a stop never waits for it. */
const GIVE_WAY_MS = 4;

export interface Proposal {
  arm: number;
  rows: Trajectory;
  /** The share of the joints' limits that it may use. */
  speed: number;
  /** A few periods of a yielding move, which neither start nor end at rest. */
  streamed?: boolean;
  /** Every arm, that many periods after the start. */
  posturesAt(row: number): Posture[];
}

const refusal = (code: "LIMIT" | "COLLISION", message: string, hint: string): EtudeError =>
  new EtudeError(code, message, { moved: false, hint });

const metersOutside = ({ min, max }: Box, point: Vec3): number =>
  Math.hypot(...point.map((value, axis) => Math.max(0, min[axis]! - value, value - max[axis]!)));

function checkJoints({ joints }: Chain, { rows, speed, streamed }: Proposal, leeway: Leeway): void {
  if (
    rows.length === 0 ||
    rows.some((row) => row.length !== joints.length || !row.every(Number.isFinite))
  )
    throw refusal(
      "LIMIT",
      "The motion holds a value that is missing or not finite.",
      "Check its goal.",
    );
  joints.forEach(({ name, range: [low, high], maxSpeed, maxAcceleration }, joint) => {
    // Before its first row and after its last, the arm is at rest.
    const at = (row: number) => rows[Math.max(0, Math.min(rows.length - 1, row))]![joint]!;
    const beyond = (value: number) => Math.max(0, low - value, value - high);
    const over = (what: string, value: number, limit: number): void => {
      if (value <= TOLERANCE * limit) return;
      const message = `The ${what} of ${name} would reach ${fixed(value, 2)}, above its limit of ${fixed(limit, 2)}.`;
      throw refusal("LIMIT", message, "Move more slowly.");
    };
    const mostBeyond = leeway.of(`joint ${name}`, beyond(at(0)));
    for (let row = 0; row < rows.length; row++) {
      if (beyond(at(row)) > mostBeyond) {
        const message = `${name} would go to ${fixed(at(row), 3)}, outside ${fixed(low, 3)} to ${fixed(high, 3)}.`;
        throw refusal("LIMIT", message, "Choose another goal.");
      }
      const step = at(row + 1) - at(row);
      // Giving way to a force adds to the planned speed.
      const share = streamed ? Math.min(1, 2 * speed) : speed;
      over("speed", Math.abs(step) / CONTROL_PERIOD_SECONDS, share * maxSpeed);
      const bend = Math.abs(step - (at(row) - at(row - 1)));
      if (!streamed)
        over("acceleration", bend / CONTROL_PERIOD_SECONDS ** 2, speed * maxAcceleration);
    }
  });
}

/** Throws LIMIT or COLLISION unless the whole of a motion keeps every limit. */
export async function checkMotion(
  setup: Setup,
  proposal: Proposal,
  leeway = new Leeway(),
): Promise<void> {
  const { robot, workspace, keepOut } = setup;
  const { rows } = proposal;
  const arm = robot.arms[proposal.arm]!;
  const chain = new Chain(robot, arm);
  checkJoints(chain, proposal, leeway);

  const figure = Figure.of(robot);
  const isMine = (piece: number) => figure.pieces[piece]!.arm === arm.name;
  const zones = keepOut.map((zone) => colliderSolid(colliderOf(zone)));
  const solidsAt = (row: number) => {
    const postures = proposal.posturesAt(row);
    const own = { ...postures[proposal.arm]!, joints: rows[row]! };
    return figure.solids(jointsByName(robot, postures.with(proposal.arm, own))).concat(zones);
  };
  const count = figure.pieces.length;
  const pairs = [
    ...figure.pairs.filter((pair) => pair.some(isMine)),
    ...figure.pieces.flatMap((_, piece) =>
      isMine(piece) ? zones.map((_, zone): [number, number] => [piece, count + zone]) : [],
    ),
  ];
  const start = solidsAt(0);
  const floors = pairs.map(([a, b]) => {
    const allowed = b < count ? SELF_OVERLAP_METERS + start[a]!.slack + start[b]!.slack : 0;
    const deeper = Math.max(0, -allowed - gapBetween(start[a]!, start[b]!, 0));
    const mostDeeper = leeway.of(`solids ${a} ${b}`, deeper);
    return deeper > 0 ? -allowed - mostDeeper : -allowed;
  });
  const outAtStart = workspace ? metersOutside(workspace, chain.toolPose(rows[0]!).position) : 0;
  const mostOutside = leeway.of(`workspace ${arm.name}`, outAtStart);

  for (let row = 1, checked = 0, gaveWayMs = performance.now(); row < rows.length; row++) {
    const isLast = row === rows.length - 1;
    if (!isLast && jointDistance(rows[row]!, rows[checked]!) < CHECK_EVERY_RADIANS) continue;
    checked = row;
    const tool = chain.toolPose(rows[row]!).position;
    if (workspace && metersOutside(workspace, tool) > mostOutside)
      throw refusal(
        "LIMIT",
        `The tool would leave the workspace at (${coordinates(tool)}).`,
        `Stay between (${coordinates(workspace.min)}) and (${coordinates(workspace.max)}).`,
      );
    const solids = solidsAt(row);
    const hit = pairs.find(([a, b], at) => gapBetween(solids[a]!, solids[b]!, 0) < floors[at]!);
    if (hit) {
      const zone = keepOut[hit[1] - count];
      const what = zone ? `enter the keep-out zone "${zone.name}"` : "hit the robot itself";
      const place = coordinates(meetingPoint(solids[hit[0]]!, solids[hit[1]]!));
      throw refusal("COLLISION", `The arm would ${what} at (${place}).`, "Choose another way.");
    }
    if (performance.now() - gaveWayMs < GIVE_WAY_MS) continue;
    await setImmediate();
    gaveWayMs = performance.now();
  }
}
