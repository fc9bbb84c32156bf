// @task lift
import { check, closeGripper, locate, moveBy, moveTo, openGripper, planGrasps } from "etude";

const cube = await locate("red cube");
const [grasp] = await planGrasps(cube);
await openGripper();
await moveTo(grasp.pose, { approach: 0.1 });
const grip = await closeGripper();
check(grip.holding, "the cube is in the hand");
await moveBy([0, 0, 0.15]);
