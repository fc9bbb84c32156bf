import fc from "fast-check";
import { expect, test } from "vitest";
import { intrinsicsFor, project, unproject } from "../../../robot-bridge/math/camera";
import { compose, IDENTITY, inverse, lookAt } from "../../../robot-bridge/math/pose";
import { interpolate, poseOf, transformPoint } from "../../../robot-bridge/math/pose";
import { angleBetween, axesOf, fromAxes, fromAxisAngle } from "../../../robot-bridge/math/rotation";
import { multiply, rotate, slerp, turnBetween } from "../../../robot-bridge/math/rotation";
import { cross, distance, dot, norm, normalize, sub } from "../../../robot-bridge/math/vec";
import { POSE_MATHS } from "../../../robot-bridge/primitives/pose-maths";
import type { Quat, Vec3 } from "../../../robot-bridge/protocol/geometry";
import { between, holds } from "../../support/laws";

/** Ordinary values, tiny ones, and the exact zeros and half turns at which formulas break. */
const number = (limit: number) =>
  fc.oneof(
    { weight: 4, arbitrary: between(-limit, limit) },
    fc.double({ min: -limit, max: limit, noNaN: true }),
    fc.constantFrom(0, limit, -limit, limit / 2),
  );
const point = fc.tuple(number(2), number(2), number(2));
const direction = point.filter((axis) => norm(axis) > 0.01);
const rotation = fc
  .tuple(direction, number(2 * Math.PI))
  .map(([axis, angle]) => fromAxisAngle(axis, angle));
const pose = fc.tuple(point, rotation).map(([position, wxyz]) => poseOf(position, wxyz));
const gap = (a, b) => distance(a.position, b.position) + angleBetween(a.wxyz, b.wxyz);
const vanishes = (value: number) => void expect(Math.abs(value)).toBeLessThan(1e-9);

/** As a policy calls it. */
const call = (name: string, args: object): any =>
  POSE_MATHS.find((each) => each.name === name)!.run(args as never, undefined as never);

test("poses form a group, which acts on points", () => {
  holds(
    fc.property(pose, pose, pose, point, (a, b, c, p) => {
      vanishes(gap(compose(a, inverse(a)), IDENTITY));
      vanishes(gap(compose(inverse(a), a), IDENTITY));
      vanishes(gap(compose(compose(a, b), c), compose(a, compose(b, c))));
      vanishes(gap(inverse(compose(a, b)), compose(inverse(b), inverse(a))));
      vanishes(distance(transformPoint(compose(a, b), p), transformPoint(a, transformPoint(b, p))));
    }),
  );
});

test("a pose keeps distances and handedness, whatever the sign of its quaternion", () => {
  holds(
    fc.property(pose, point, point, (a, p, q) => {
      const turned = (v: Vec3) => rotate(a.wxyz, v);
      vanishes(distance(transformPoint(a, p), transformPoint(a, q)) - distance(p, q));
      vanishes(distance(turned(cross(p, q)), cross(turned(p), turned(q))));
      vanishes(distance(turned(p), rotate(a.wxyz.map((part) => -part) as Quat, p)));
    }),
  );
});

test("a rotation survives the trip through its matrix, and through its axis and angle", () => {
  holds(
    fc.property(rotation, rotation, (a, b) => {
      vanishes(angleBetween(fromAxes(...axesOf(a)), a));
      const turn = turnBetween(a, b);
      expect(norm(turn)).toBeLessThanOrEqual(Math.PI + 1e-12);
      if (norm(turn) > 0) vanishes(angleBetween(multiply(fromAxisAngle(turn, norm(turn)), a), b));
    }),
  );
});

test("the angle between rotations is a metric", () => {
  holds(
    fc.property(rotation, rotation, rotation, (a, b, c) => {
      vanishes(angleBetween(a, b) - angleBetween(b, a));
      vanishes(angleBetween(multiply(c, a), multiply(c, b)) - angleBetween(a, b));
      expect(angleBetween(a, c)).toBeLessThan(angleBetween(a, b) + angleBetween(b, c) + 1e-9);
    }),
  );
});

test("interpolation goes from end to end, at a steady rate and the short way round", () => {
  holds(
    fc.property(pose, pose, between(0, 1), (a, b, t) => {
      const [whole, part] = [angleBetween(a.wxyz, b.wxyz), slerp(a.wxyz, b.wxyz, t)];
      vanishes(gap(interpolate(a, b, 0), a) + gap(interpolate(a, b, 1), b));
      vanishes(angleBetween(a.wxyz, part) - t * whole);
      vanishes(angleBetween(part, b.wxyz) - (1 - t) * whole);
    }),
  );
});

test("a camera has its focus in the middle, and pixels lead back to their points", () => {
  const lens = intrinsicsFor(640, 480, 1);
  holds(
    fc.property(point, direction, point, (eye, away, p) => {
      const focus = sub(eye, away);
      const camera = lookAt(eye, focus);
      const seen = project(lens, transformPoint(inverse(camera), focus));
      expect(distance(seen, [lens.cx, lens.cy, norm(away)])).toBeLessThan(1e-6);
      const ahead: Vec3 = [p[0], p[1], Math.abs(p[2]) + 0.1];
      vanishes(distance(unproject(lens, ...project(lens, ahead)), ahead));
    }),
  );
});

test("toolPose points along its direction, with the fingers closing horizontally", () => {
  holds(
    fc.property(point, direction, number(Math.PI), (position, along, roll) => {
      const level = call("toolPose", { position, options: { direction: along } });
      const rolled = call("toolPose", { position, options: { direction: along, roll } });
      for (const { wxyz } of [level, rolled])
        expect(distance(rotate(wxyz, [0, 0, 1]), normalize(along))).toBeLessThan(1e-5);
      expect(Math.abs(rotate(level.wxyz, [0, 1, 0])[2])).toBeLessThan(1e-5);
      vanishes(angleBetween(level.wxyz, rolled.wxyz) - Math.abs(roll));
      const yaw = call("yawOf", { pose: call("toolPose", { position, options: { yaw: roll } }) });
      vanishes(Math.sin((yaw - roll) / 2));
    }),
  );
});

test("rotateAbout keeps a pose's place along and around the axis, and can be undone", () => {
  holds(
    fc.property(pose, direction, number(Math.PI), point, (start, axis, radians, through) => {
      const turned = call("rotateAbout", { pose: start, axis, radians, through });
      vanishes(dot(sub(turned.position, start.position), axis));
      vanishes(distance(turned.position, through) - distance(start.position, through));
      vanishes(angleBetween(turned.wxyz, start.wxyz) - Math.abs(radians));
      vanishes(gap(call("rotateAbout", { pose: turned, axis, radians: -radians, through }), start));
    }),
  );
});
