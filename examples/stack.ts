// @task stack
import { check, closeGripper, locate, moveBy, moveTo, openGripper, planGrasps } from "etude";

const red = await locate("red cube");
const green = await locate("green cube");
const [grasp] = await planGrasps(red);

await openGripper({ width: grasp.opening });
await moveTo(grasp.pose, { approach: 0.1 });
const grip = await closeGripper();
check(grip.holding, "the red cube is in the hand");
await moveBy([0, 0, 0.12]);

// The tool moves as far as the cube must, and stops 2 mm above.
const [x, y, z] = grasp.pose.position;
const dx = green.position[0] - red.position[0];
const dy = green.position[1] - red.position[1];
const dz = green.top - (red.top - red.size[2]);
await moveTo([x + dx, y + dy, z + dz + 0.002], { approach: 0.06 });
await openGripper();
await moveBy([0, 0, 0.08]);
