import { closeGripper, locate, moveBy, moveTo, openGripper, planGrasps } from "etude";

const bar = await locate("red bar");
const [grasp] = await planGrasps(bar);
await openGripper({ width: grasp.opening });
await moveTo(grasp.pose, { approach: 0.08 });
await closeGripper();
await moveBy([0, 0, 0.08]);
