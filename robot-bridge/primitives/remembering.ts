import { Surroundings } from "../motion/planning/surroundings";
import { evidenceOf } from "../protocol/evidence";
import type { Primitive } from "./define";

/** What the seeing calls return, as far as it leads back to their frame. */
interface Sighting {
  mask?: { handle: number };
  depth?: { handle: number };
}

/** A seeing call whose frame and finds the planner gets too, so that it need not look again. */
export function remembered(primitive: Primitive): Primitive {
  return {
    ...primitive,
    async run(args, context) {
      const result = await primitive.run(args, context);
      const { senses } = context.world;
      const [{ mask, depth } = {}] = [result].flat() as Sighting[];
      const held = mask
        ? senses.get("mask", mask.handle)
        : depth && senses.get("image", depth.handle);
      const boxes = evidenceOf(context, "sight").flatMap(({ detections }) =>
        detections.flatMap(({ box }) => box ?? []),
      );
      if (held) Surroundings.of(context.world).see(held.exposure, boxes);
      return result;
    },
  };
}
