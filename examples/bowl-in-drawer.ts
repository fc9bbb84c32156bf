// @task bowl-in-drawer
import { add, check, closeGripper, compose, locate, moveBy, moveTo, openGripper } from "etude";
import { planGrasps, scale, subtract, translate, yawOf, type Pose } from "etude";
import { closeDrawer, openDrawer } from "./lib/drawers";

const PULL = 0.19;
const bowl = await locate("orange bowl");
const { grasp: handleGrasp, handle, outward } = await openDrawer("top drawer", PULL);

// Take the rim on the robot's side, so that the hand lies across the drawer and fits into it.
const sideways = scale([outward[1], -outward[0], 0], outward[1] < 0 ? 1 : -1);
const rim = add(bowl.position, scale(sideways, bowl.size[0] / 2));
const [grasp] = await planGrasps(bowl, { near: rim });
// The hand is the same either way round, and the wrist has more room to the left.
const halfTurn: Pose = { position: [0, 0, 0], wxyz: [0, 0, 0, 1] };
const pose = yawOf(grasp.pose) > 0 ? grasp.pose : compose(grasp.pose, halfTurn);
await openGripper({ width: grasp.opening });
await moveTo(pose, { approach: 0.08 });
const grip = await closeGripper();
check(grip.holding, "the rim is between the fingers");
await moveBy([0, 0, handle.position[2] + 0.08]);

// Behind the drawer's front, and off centre by as much as leaves room for the hand.
const spot = add(add(handle.position, scale(outward, -0.115)), scale(sideways, -0.035));
const [dx, dy] = subtract(spot, bowl.position);
await moveTo(translate(pose, [dx, dy, handle.position[2] + 0.08]));
await moveBy([0, 0, -0.08]);
await moveBy([0, 0, -0.06], { untilForce: 4 });
await openGripper({ width: 0.025 });
await moveBy([0, 0, -0.03], { frame: "tool" });
await moveBy([0, 0, 0.1]);

await moveBy(scale(outward, 0.2));
await closeDrawer(handleGrasp, outward, PULL);
