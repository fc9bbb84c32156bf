import { closeGripper, locate, moveBy, moveTo, openGripper, planGrasps } from "etude";

const cube = await locate("red cube");
const [grasp] = await planGrasps(cube);
await openGripper({ width: grasp.opening });
await moveTo(grasp.pose, { approach: 0.08 });
await closeGripper();
await moveBy([0, 0, 0.08]);
