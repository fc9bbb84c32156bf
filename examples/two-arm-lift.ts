// @task two-arm-lift
import { add, check, closeGripper, locate, locateAll, moveTo, moveTogether } from "etude";
import { normalize, openGripper, scale, subtract, toolPose, type Thing } from "etude";

const pot = await locate("pot");
const handles = await locateAll("handle");
check(handles.length === 2, "both handles are in view");
// The left arm stands at x = 0, the right one opposite.
handles.sort((a, b) => a.position[0] - b.position[0]);

async function take(arm: string, handle: Thing) {
  const [dx, dy] = subtract(handle.position, pot.position);
  const outward = normalize([dx, dy, 0]);
  // The bar is the loop's outer side; one finger goes inside the loop.
  const [x, y] = add(handle.position, scale(outward, handle.size[1] / 2 - 0.007));
  const bar = toolPose([x, y, handle.top - 0.01], { yaw: Math.atan2(dy, dx) - Math.PI / 2 });
  await openGripper({ arm, width: 0.045 });
  await moveTo(bar, { arm, approach: 0.08 });
  const grip = await closeGripper({ arm });
  check(grip.holding, `the ${arm} arm holds its handle`);
  return add(bar.position, [0, 0, 0.14]);
}

const [left, right] = await Promise.all([take("left", handles[0]), take("right", handles[1])]);
await moveTogether({ left, right }, { compliant: true });
