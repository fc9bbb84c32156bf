import { closeGripper, locate, locateAll, moveBy, moveTo, openGripper, planGrasps } from "etude";
import { nearestTo } from "../helper";

const cube = nearestTo(await locateAll("red cube"), await locate("blue marker"));
const [grasp] = await planGrasps(cube);
await openGripper({ width: grasp.opening });
await moveTo(grasp.pose, { approach: 0.08 });
await closeGripper();
await moveBy([0, 0, 0.08]);
