import fc from "fast-check";
import { expect, test } from "vitest";
import {
  compose,
  IDENTITY,
  inverse,
  poseOf,
  transformPoint,
} from "../../../robot-bridge/math/pose";
import {
  angleBetween,
  axesOf,
  fromAxes,
  fromAxisAngle,
  slerp,
} from "../../../robot-bridge/math/rotation";
import { distance, norm } from "../../../robot-bridge/math/vec";

const number = (limit) => fc.double({ min: -limit, max: limit, noNaN: true });
const point = fc.tuple(number(2), number(2), number(2));
const rotation = fc
  .tuple(
    point.filter((axis) => norm(axis) > 0.01),
    number(Math.PI),
  )
  .map(([axis, angle]) => fromAxisAngle(axis, angle));
const pose = fc.tuple(point, rotation).map(([position, wxyz]) => poseOf(position, wxyz));
const holds = (property) => fc.assert(property, { seed: 1 });
const gap = (a, b) => distance(a.position, b.position) + angleBetween(a.wxyz, b.wxyz);

test("a pose and its inverse cancel", () => {
  holds(
    fc.property(pose, (a) => void expect(gap(compose(a, inverse(a)), IDENTITY)).toBeLessThan(1e-9)),
  );
});

test("composing poses is applying them in turn", () => {
  holds(
    fc.property(pose, pose, point, (a, b, p) => {
      expect(
        distance(transformPoint(compose(a, b), p), transformPoint(a, transformPoint(b, p))),
      ).toBeLessThan(1e-9);
    }),
  );
});

test("a rotation survives the trip through its matrix", () => {
  holds(
    fc.property(
      rotation,
      (q) => void expect(angleBetween(fromAxes(...axesOf(q)), q)).toBeLessThan(1e-7),
    ),
  );
});

test("interpolation turns at a steady rate", () => {
  holds(
    fc.property(rotation, rotation, (a, b) => {
      expect(angleBetween(a, slerp(a, b, 0.25))).toBeCloseTo(angleBetween(a, b) / 4, 6);
    }),
  );
});
