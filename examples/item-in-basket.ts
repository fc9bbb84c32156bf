// @task item-in-basket
import { check, closeGripper, instruction, locate, moveBy, moveTo, openGripper } from "etude";
import { planGrasps, subtract, translate } from "etude";

const name = /put the (.+) in the basket/i.exec(instruction())?.[1];
check(name, "the instruction names an item");
const item = await locate(name!);
const basket = await locate("basket");

const [grasp] = await planGrasps(item);
await openGripper({ width: grasp.opening });
await moveTo(grasp.pose, { approach: 0.08 });
const grip = await closeGripper();
check(grip.holding, `the ${name} is in the hand`);

// High enough to clear the other groceries, then down until it stands on the basket's floor.
const CLEARANCE = 0.19;
await moveBy([0, 0, CLEARANCE]);
const [dx, dy] = subtract(basket.position, item.position);
await moveTo(translate(grasp.pose, [dx, dy, CLEARANCE]));
await moveBy([0, 0, 0.03 - CLEARANCE]);
await moveBy([0, 0, -0.04], { untilForce: 6 });
await openGripper();
await moveBy([0, 0, -0.1], { frame: "tool" });
