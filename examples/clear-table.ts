// @task clear-table
import { home, inverse, locate, locateAll, moveBy, moveTo, openGripper } from "etude";
import { subtract, toolPose, transformPoint, type Thing, type Vec3 } from "etude";
import { pickUp } from "./lib/handling";

const basket = await locate("basket");
const [length, width] = basket.size;
const isOutside = ({ position }: Thing): boolean => {
  const [x, y] = transformPoint(inverse(basket), position);
  return Math.abs(x) > length / 2 || Math.abs(y) > width / 2;
};

/** Draws a thing away from the basket's wall with the fingertips, to make room for the hand. */
async function dragClear({ position, top }: Thing): Promise<void> {
  const [x, y] = transformPoint(inverse(basket), position);
  const isAtEnd = Math.abs(x) - length / 2 > Math.abs(y) - width / 2;
  const outwards: Vec3 = isAtEnd ? [0.08 * Math.sign(x), 0, 0] : [0, 0.08 * Math.sign(y), 0];
  const away = subtract(transformPoint(basket, outwards), basket.position);
  const yaw = Math.atan(away[1] / away[0]);
  await openGripper({ width: 0.01 });
  await moveTo(toolPose([position[0], position[1], top + 0.015], { yaw }), { approach: 0.08 });
  await moveBy(away, { press: 4 });
  await moveBy([0, 0, 0.1]);
}

let placed = 0;

// Each round looks afresh, since one thing may have hidden or crowded another.
for (let round = 0; round < 3; round++) {
  const things = (await locateAll()).filter(isOutside);
  if (things.length === 0) break;

  // The tallest go first, to make room for the hand.
  for (const thing of things.sort((a, b) => b.top - a.top)) {
    let grip: Vec3;
    try {
      grip = await pickUp(thing);
    } catch (error) {
      if ((error as { code?: string }).code !== "NO_GRASP") throw error;
      // The first time, its neighbours may be to blame, and they will be gone by the next round.
      if (round > 0) await dragClear(thing);
      continue;
    }
    const quarter = placed++;
    const [x, y] = transformPoint(basket, [
      length * (quarter % 2 ? 0.2 : -0.2),
      width * (quarter % 4 < 2 ? 0.17 : -0.17),
      0,
    ]);
    // The hand is as wide as the basket, so it stops at the rim and lets the thing drop.
    await moveTo([x + grip[0], y + grip[1], basket.top + grip[2]], { approach: 0.03 });
    await moveBy([0, 0, -0.02 - grip[2]], { untilForce: 4, speed: 0.1 });
    await openGripper();
    await moveBy([0, 0, 0.08]);
  }
  await home();
}
