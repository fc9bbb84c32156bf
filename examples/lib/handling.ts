import { check, closeGripper, moveBy, moveTo, openGripper, planGrasps } from "etude";
import { subtract, type Thing, type Vec3 } from "etude";

/** Grasps a thing and lifts it. Returns where the tool is, from the middle of the thing's underside. */
export async function pickUp(thing: Thing): Promise<Vec3> {
  const [grasp] = await planGrasps(thing);
  await openGripper({ width: grasp.opening });
  await moveTo(grasp.pose, { approach: 0.08 });
  const grip = await closeGripper();
  check(grip.holding, `the ${thing.label} is in the hand`);
  await moveBy([0, 0, 0.08]);
  const [x, y] = thing.position;
  return subtract(grasp.pose.position, [x, y, thing.top - thing.size[2]]);
}

/** Lowers the held thing from just above a tool position until it stands, and lets go. */
export async function setDown([x, y, z]: Vec3): Promise<void> {
  await moveTo([x, y, z + 0.006], { approach: 0.05 });
  await moveBy([0, 0, -0.02], { untilForce: 3 });
  await openGripper();
  await moveBy([0, 0, 0.08]);
}
