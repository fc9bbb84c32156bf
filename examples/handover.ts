// @task handover
import { add, check, closeGripper, locate, moveBy, moveTo, normalize, openGripper } from "etude";
import { scale, subtract, toolPose } from "etude";

const handle = await locate("handle");
const head = await locate("hammer head");
const [dx, dy] = subtract(handle.position, head.position);
const along = normalize([dx, dy, 0]);

// Most of the weight is in the head, so hold the handle right behind it.
const neck = add(handle.position, scale(along, 0.015 - handle.size[0] / 2));
await moveTo(toolPose(neck, { yaw: Math.atan2(dy, dx) }), { arm: "left", approach: 0.08 });
const first = await closeGripper({ arm: "left", force: 70 });
check(first.holding, "the left hand has the hammer");
await moveBy([0, 0, 0.1], { arm: "left" });

// Offer the handle to the right arm, which stands at +x.
await moveTo(toolPose([0.48, 0, 0.28]), { arm: "left" });
const leaning = toolPose([0.59, 0, 0.28], { direction: [-1, 0, -0.8] });
await moveTo(leaning, { arm: "right", approach: 0.08 });
const second = await closeGripper({ arm: "right", force: 70 });
check(second.holding, "the right hand has the hammer");

await openGripper({ arm: "left" });
await moveBy([0, 0, 0.08], { arm: "left" });
