// @task stack
// Three of its numbers are badly chosen. `etude tune examples/mistuned.ts` finds better ones.
import { check, closeGripper, locate, moveBy, moveTo, openGripper, param } from "etude";
import { planGrasps, translate } from "etude";

const graspHeight = param("graspHeight", 0.025, { min: -0.02, max: 0.05 });
const overshoot = param("overshoot", 0.03, { min: -0.05, max: 0.05 });
const dropHeight = param("dropHeight", 0.05, { min: -0.02, max: 0.1 });

const cube = await locate("red cube");
const base = await locate("green cube");
const [grasp] = await planGrasps(cube);
const held = translate(grasp.pose, [0, 0, graspHeight]);

await openGripper({ width: grasp.opening });
await moveTo(held, { approach: 0.1 });
check((await closeGripper()).holding, "the red cube is in the hand");
await moveBy([0, 0, 0.12]);

const [x, y] = base.position;
await moveTo([x + overshoot, y, held.position[2] + base.top + dropHeight], { approach: 0.06 });
await openGripper();
await moveBy([0, 0, 0.08]);
