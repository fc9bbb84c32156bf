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

// Where furniture keeps the base from standing near, settle for arm's length.
await navigateTo(sighting!).catch(() => navigateTo(sighting!, { distance: 0.6 }));

// From across the room it was a few pixels, so measure it again.
const can = await locate("red can");
const { x, y, yaw } = await basePose();
const [aheadX, aheadY] = [Math.cos(yaw), Math.sin(yaw)];

// The arm reaches farther with its hand leaning forwards.
const lean = Math.hypot(can.position[0] - x, can.position[1] - y) > 0.65 ? 1.5 : 0;
const [grasp] = await planGrasps(can, { direction: [lean * aheadX, lean * aheadY, -1] });
await openGripper();
await moveTo(grasp.pose, { approach: 0.1 });
const grip = await closeGripper();
check(grip.holding, "the can is in the hand");

// Up, then inwards too, since the arm may be at full stretch.
await moveBy([0, 0, 0.02]);
await moveBy([-0.08 * aheadX, -0.08 * aheadY, 0.13]);
