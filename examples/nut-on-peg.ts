// @task nut-on-peg
import { check, closeGripper, locate, moveBy, moveTo, openGripper, rotateAbout } from "etude";
import { add, scale, subtract, toolPose, translate, yawOf, type Vec3 } from "etude";
import { snap } from "./lib/angles";

const peg = await locate("square peg");
const nut = await locate("square nut");

// The nut's box includes its handle, so the hole is half a width from the other end.
const handle = await locate("nut handle");
const [hx, hy] = subtract(handle.position, nut.position);
const heading = snap(yawOf(nut), Math.PI, Math.atan2(hy, hx));
const along: Vec3 = [Math.cos(heading), Math.sin(heading), 0];
const hole = add(nut.position, scale(along, (nut.size[1] - nut.size[0]) / 2));

// Holding the handle close to the frame keeps the nut from drooping.
const yaw = snap(heading, Math.PI, 0);
const grasp = toolPose(add(hole, scale(along, nut.size[1] / 2 + 0.018)), { yaw });
await openGripper({ width: 0.05 });
await moveTo(translate(grasp, [0, 0, 0.002]), { approach: 0.08 });
const grip = await closeGripper({ force: 60 });
check(grip.holding, "the handle is in the hand");
const rise = peg.top + 0.015;
await moveBy([0, 0, rise]);

// A square hole fits four ways: take the one that turns the hand least from straight ahead.
const turn = snap(yawOf(peg), Math.PI / 2, 0) - yaw;
const [dx, dy] = subtract(peg.position, hole);
await moveTo(translate(rotateAbout(grasp, [0, 0, 1], turn, hole), [dx, dy, rise]), { touch: peg });
const down = await moveBy([0, 0, 0.004 - rise], { compliant: true, untilForce: 15, speed: 0.08 });
check(down.pose.position[2] < peg.top / 2, "the nut slid down the peg");
await openGripper({ width: 0.05 });
await moveBy([0, 0, rise]);
