// @task turn-knob
import { check, closeGripper, instruction, locate, moveBy, moveLinear, moveTo } from "etude";
import { openGripper, rotateAbout, toolPose, yawOf } from "etude";
import { snap } from "./lib/angles";

const turn = instruction().includes("anticlockwise") ? Math.PI / 2 : -Math.PI / 2;
const stove = await locate("stove");
const knob = await locate("knob");

// The knob's ridge lies along the stove. Of the two ways to hold it, take the one that leaves the
// wrist in the middle of its range halfway through the turn.
const [x, y] = knob.position;
const relaxed = Math.atan2(y, x) + Math.PI / 4;
const yaw = snap(yawOf(stove), Math.PI, relaxed - turn / 2);
const grasp = toolPose([x, y, knob.top - 0.015], { yaw });

await openGripper({ width: 0.04 });
await moveTo(grasp, { approach: 0.08 });
const grip = await closeGripper();
check(grip.holding, "the ridge is between the fingers");
await moveLinear(rotateAbout(grasp, [0, 0, 1], turn), { compliant: true });
await openGripper({ width: 0.04 });
await moveBy([0, 0, 0.08]);
