import { closeGripper, locate, moveBy, moveTo, openGripper, planGrasps } from "etude";
import { lowerUntilContact } from "../helper";

const block = await locate("red block");
const stand = await locate("stand");
const [grasp] = await planGrasps(block);
await openGripper({ width: grasp.opening });
await moveTo(grasp.pose, { approach: 0.08 });
await closeGripper();
await moveBy([0, 0, 0.08]);
const [x, y] = stand.position;
await moveTo([x, y, stand.top + block.size[2] + 0.01]);
await lowerUntilContact(0.06);
await openGripper();
