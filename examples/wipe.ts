// @task wipe
import { add, locate, moveBy, movePath, moveTo, transformPoint, type Vec3 } from "etude";
import { pickUp } from "./lib/handling";

const spill = await locate("spill");
const grip = await pickUp(await locate("sponge"));

// Strokes run along the spill, closer together than the sponge is wide.
const [length, width] = spill.size;
const strokes = Math.ceil(width / 0.04);
const path: Vec3[] = [];
for (let stroke = 0; stroke < strokes; stroke++) {
  const across = width * ((stroke + 0.5) / strokes - 0.5);
  for (const end of stroke % 2 ? [0.5, -0.5] : [-0.5, 0.5])
    path.push(add(transformPoint(spill, [end * length, across, 0]), grip));
}

await moveTo(add(path[0], [0, 0, 0.03]));
await movePath(path, { press: 8, blend: 0.01 });
await moveBy([0, 0, 0.08]);
