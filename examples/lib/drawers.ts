import { add, check, closeGripper, locate, moveBy, moveTo, openGripper, rotateAbout } from "etude";
import { scale, subtract, toolPose, translate, yawOf, type Pose, type Vec3 } from "etude";
import { snap } from "./angles";

/** From straight down. Short of level, so that the wrist stays above the table. */
const TILT = 1.15;

/** Grasps a drawer by its handle and pulls. Returns where the hand let go, and the way out. */
export async function openDrawer(name: string, metres: number) {
  const cabinet = await locate("cabinet");
  const handle = await locate(`${name} handle`);

  // The drawer comes out of whichever side of the cabinet has the handle.
  const [dx, dy] = subtract(handle.position, cabinet.position);
  const heading = snap(yawOf(cabinet), Math.PI / 2, Math.atan2(dy, dx));
  const outward: Vec3 = [Math.cos(heading), Math.sin(heading), 0];

  // The handle's box includes its posts, and the bar is at the outer edge.
  const bar = add(handle.position, scale(outward, (handle.size[1] - handle.size[2]) / 2));
  const fromAbove = toolPose(bar, { yaw: snap(heading + Math.PI / 2, Math.PI, 0) });
  await openGripper({ width: 0.04 });
  await moveTo(rotateAbout(fromAbove, [-outward[1], outward[0], 0], TILT), { approach: 0.08 });
  const grip = await closeGripper();
  check(grip.holding, "the handle is in the hand");
  const { pose } = await moveBy(scale(outward, metres), { compliant: true });
  await letGo();
  return { grasp: pose, handle: translate(handle, scale(outward, metres)), outward };
}

/** Takes the handle again where the hand let go, and pushes until the drawer stops. */
export async function closeDrawer(grasp: Pose, outward: Vec3, metres: number) {
  await openGripper({ width: 0.04 });
  await moveTo(grasp, { approach: 0.06 });
  await closeGripper();
  await moveBy(scale(outward, -metres - 0.02), { compliant: true, untilForce: 15, speed: 0.08 });
  await letGo();
}

async function letGo() {
  await openGripper({ width: 0.04 });
  await moveBy([0, 0, -0.06], { frame: "tool" });
}
