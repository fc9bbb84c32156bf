import { check, type Thing } from "etude";

/** The one that stands closest to a landmark, measured along the table. */
export function nearestTo(things: Thing[], landmark: { position: readonly number[] }): Thing {
  check(things.length > 0, "there is something to choose from");
  const [x, y] = landmark.position;
  const gap = ({ position }: Thing) => Math.hypot(position[0] - x, position[1] - y);
  return things.reduce((best, thing) => (gap(thing) < gap(best) ? thing : best));
}
