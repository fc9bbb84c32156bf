// @task fetch-can
import {
  basePose,
  check,
  closeGripper,
  locate,
  locateAll,
  moveBy,
  moveTo,
  navigateTo,
  openGripper,
  planGrasps,
} from "etude";

/** Turns on the spot until the can is in view. Six views overlap all the way round. */
async function lookAround() {
  const { x, y, yaw } = await basePose();
  for (let view = 0; view < 6; view++) {
    if (view > 0) await navigateTo({ x, y, yaw: yaw + (view * Math.PI) / 3 });
    const [can] = await locateAll("red can");
    if (can) return can;
  }
  return undefined;
}

// What is hidden from the middle of the room shows from somewhere else.
let sighting = await lookAround();
for (const [x, y] of [
  [0, 1],
  [0, -1],
  [-1.5, 0],
  [1.5, 0],
]) {
  if (sighting) break;
  await navigateTo([x, y, 0], { distance: 0.3 }).catch((error) => console.log(error.message));
  sighting = await lookAround();
}
check(sighting, "the red can is somewhere in the room");

// From across the room it is a few pixels, so measure it again from near by.
await navigateTo(sighting);
const can = await locate("red can");
const [grasp] = await planGrasps(can);
await openGripper();
await moveTo(grasp.pose, { approach: 0.1 });
const grip = await closeGripper();
check(grip.holding, "the can is in the hand");

// Up and a little inwards, since the arm may be at full stretch.
const { yaw } = await basePose();
await moveBy([0, 0, 0.02]);
await moveBy([-0.08 * Math.cos(yaw), -0.08 * Math.sin(yaw), 0.13]);
