import { distance, sub } from "../math/vec";
import type { ErrorCode, ErrorInfo } from "../protocol/errors";
import { evidenceOf, type GripEvidence } from "../protocol/evidence";
import type { Vec3 } from "../protocol/geometry";
import { coordinates, fixed, millimetres } from "../protocol/text";
import type { CallRecord, Cause, Diagnosis, RunRecord } from "../protocol/trace";

const CAUSES: Partial<Record<ErrorCode, Cause>> = {
  NOT_FOUND: "nothing found",
  AMBIGUOUS: "ambiguous",
  NO_GRASP: "no grasp",
  UNREACHABLE: "unreachable",
  COLLISION: "collision",
  BLOCKED: "blocked",
  BUSY: "bad call",
  LIMIT: "bad call",
  UNSUPPORTED: "bad call",
  BAD_ARGUMENT: "bad call",
  CHECK_FAILED: "check failed",
  TIMEOUT: "timeout",
  INTERRUPTED: "interrupted by a watch",
};

/** A grasp this near a miss is another try at the same thing. */
const RETRY_METERS = 0.1;
const CONTACT_OPTIONS = ["touch", "press", "untilForce", "compliant"];

const gripEvent = (call: CallRecord, event: GripEvidence["event"]): GripEvidence | undefined =>
  evidenceOf(call, "grip").find((grip) => grip.event === event);

const sideways = (a: Vec3, b: Vec3): number => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** Calls of one family can stand in for each other: locateAll after an ambiguous locate. */
function familyOf(call: CallRecord): string {
  if (evidenceOf(call, "sight").length > 0) return "seeing";
  return /^(move|home|solveIk)/.test(call.call) ? "moving" : call.call;
}

function isRecovered(call: CallRecord, later: CallRecord[]): boolean {
  const grasps = later.flatMap((next) => gripEvent(next, "grasped") ?? []);
  const miss = gripEvent(call, "missed");
  if (miss) {
    // Closed fingers are also a tool for pushing.
    const opened = later.findIndex((next) => next.call === "openGripper");
    const pushes = later
      .slice(0, opened < 0 ? undefined : opened)
      .some(({ args }) => args.some((arg) => CONTACT_OPTIONS.some((key) => key in Object(arg))));
    return (
      pushes ||
      grasps.some((grasp) => sideways(grasp.tool.position, miss.tool.position) < RETRY_METERS)
    );
  }
  if (gripEvent(call, "slipped")) return grasps.length > 0;
  const succeeded = later.filter((next) => next.status === "ok");
  return call.call === "check"
    ? succeeded.length > 0
    : succeeded.some((next) => familyOf(next) === familyOf(call));
}

/** Where the fingers were, against the nearest thing that the policy had located. */
function describeMiss({ tool }: GripEvidence, earlier: CallRecord[]): string {
  const sighted = earlier.flatMap((call) =>
    evidenceOf(call, "sight").flatMap((sight) => sight.detections),
  );
  const [nearest] = sighted
    .flatMap(({ label, box }) => (box ? [{ label, box }] : []))
    .reverse()
    .sort(
      (a, b) => distance(a.box.position, tool.position) - distance(b.box.position, tool.position),
    );
  const closed = `The fingers closed on air at (${coordinates(tool.position)})`;
  if (!nearest) return `${closed}.`;
  const height = sub(tool.position, nearest.box.position)[2];
  const aside = sideways(tool.position, nearest.box.position);
  return `${closed}: ${millimetres(Math.abs(height))} ${height < 0 ? "below" : "above"} and ${millimetres(aside)} beside the centre of ${nearest.label}, which is ${millimetres(nearest.box.size[2])} tall.`;
}

function blame(call: CallRecord, cause: Cause, message: string): Diagnosis {
  const [{ file, line }] = call.stack;
  const contacts = evidenceOf(call, "contacts")
    .flatMap((evidence) => evidence.contacts)
    .sort((a, b) => b.forceNewtons - a.forceNewtons)
    .slice(0, 3)
    .map(({ bodies: [a, b], forceNewtons }) => `${a} against ${b} (${fixed(forceNewtons, 0)} N)`);
  const truth = contacts.length > 0 ? `In contact: ${contacts.join(", ")}.` : undefined;
  return { cause, file, line, step: call.index, message, truth };
}

function blamePlace({ code, file, line = 1, message }: ErrorInfo, entry: string): Diagnosis {
  return { cause: CAUSES[code] ?? "policy error", file: file ?? entry, line, message };
}

function explain(call: CallRecord, calls: CallRecord[]): Diagnosis {
  const miss = gripEvent(call, "missed");
  if (miss)
    return blame(call, "closed on air", describeMiss(miss, calls.slice(0, calls.indexOf(call))));
  const slip = gripEvent(call, "slipped");
  if (slip && !call.error)
    return blame(
      call,
      "slipped while moving",
      `What the fingers held at a width of ${millimetres(slip.widthBeforeMeters)} was gone by (${coordinates(slip.tool.position)}).`,
    );
  return blame(
    call,
    (call.error && CAUSES[call.error.code]) ?? "policy error",
    call.error?.message ?? call.summary,
  );
}

/** The first call whose failure the policy did not recover from, and why. */
export function diagnose({ header, calls, end }: RunRecord): Diagnosis | undefined {
  if (!end || (end.outcome !== "failure" && end.outcome !== "error")) return undefined;
  const { error, verdict } = end;
  const thrower = calls.find((call) => call.index === error?.step);
  // A mistake in the program itself comes before anything that the robot did.
  if (error && (CAUSES[error.code] ?? "bad call") === "bad call" && !thrower)
    return blamePlace(error, header.program.entry);

  const culprit = calls.find(
    (call, index) =>
      call === thrower ||
      (call.status !== "ok" &&
        call.error?.code !== "CANCELLED" &&
        !isRecovered(call, calls.slice(index + 1))),
  );
  if (culprit) return explain(culprit, calls);
  if (error) return blamePlace(error, header.program.entry);

  const missed = verdict!.checks.filter((check) => !check.passed);
  const message = `${missed.map((check) => check.detail).join("; ")}.`.replace(/^./, (first) =>
    first.toUpperCase(),
  );
  const release = calls.findLast((call) => gripEvent(call, "released"));
  const aboutPlace = missed.some((check) => /^(on|in|around|near|upright):/.test(check.predicate));
  if (release && aboutPlace) return blame(release, "placed off target", message);
  const last = calls.findLast((call) => call.endSeconds > call.startSeconds) ?? calls.at(-1);
  return last
    ? blame(last, "goal not reached", message)
    : { cause: "goal not reached", file: header.program.entry, line: 1, message };
}
