// @task bowl-on-plate
import { check, closeGripper, distance, instruction, locate, locateAll } from "etude";
import { moveBy, moveTo, openGripper, planGrasps, subtract, translate } from "etude";

const box = await locate("blue box");
const plate = await locate("plate");
const bowls = await locateAll("bowl");
bowls.sort((a, b) => distance(a.position, box.position) - distance(b.position, box.position));
const bowl = instruction().includes("next to") ? bowls[0] : bowls[bowls.length - 1];

const [grasp] = await planGrasps(bowl);
await openGripper({ width: grasp.opening });
await moveTo(grasp.pose, { approach: 0.08 });
const grip = await closeGripper();
check(grip.holding, "the rim is between the fingers");
await moveBy([0, 0, 0.1]);

// The plate is hollow, so feel for its floor.
const [dx, dy] = subtract(plate.position, bowl.position);
await moveTo(translate(grasp.pose, [dx, dy, plate.top + 0.005]), { approach: 0.07 });
await moveBy([0, 0, -0.03], { untilForce: 4 });
await openGripper({ width: 0.04 });
await moveBy([0, 0, -0.08], { frame: "tool" });
