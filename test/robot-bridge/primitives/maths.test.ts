import { expect, test } from "vitest";
import { play } from "../../support/episode";

async function evaluate(setUp, expression) {
  const { logs, error } = await play(`${setUp}; console.log(JSON.stringify(${expression}));`);
  expect(error).toBeUndefined();
  return JSON.parse(logs[0]);
}
const near = (values, digits = 6) => values.map((value) => expect.closeTo(value, digits));

test("tool poses point where they are told", async () => {
  const [down, forward, yaw, swung] = await evaluate(
    "const p = [0, 0, 0]",
    `[
    toolPose(p).wxyz,
    transformPoint(toolPose(p, { direction: [2, 0, 0] }), [0, 0, 1]),
    yawOf(toolPose(p, { yaw: 0.5 })),
    rotateAbout(toolPose([1, 0, 0]), [0, 0, 1], Math.PI / 2, p).position,
  ]`,
  );
  expect(down).toEqual(near([0, 1, 0, 0]));
  expect(forward).toEqual(near([1, 0, 0]));
  expect(yaw).toBeCloseTo(0.5);
  expect(swung).toEqual(near([0, 1, 0]));
});

test("pixels, points and clouds agree with each other", async () => {
  const { top, pixel, plane, bounds, area, mask } = await evaluate(
    `const cube = await locate("red cube");
    const view = await observe();
    const top = [cube.position[0], cube.position[1], cube.top];
    const table = cropPoints(pointsOf(view), { x: [0.66, 0.72], y: [-0.1, 0.1] })`,
    `{ top, pixel: pixelAt(view, projectPoint(view, top)), plane: fitPlane(table), bounds: boundsOf(readPoints(cube.points)),
       area: cube.mask.area, mask: readMask(cube.mask).reduce((sum, bit) => sum + bit) }`,
  );
  expect(pixel.point).toEqual(near(top, 2));
  expect(pixel.rgb[0]).toBeGreaterThan(2 * pixel.rgb[1]);
  expect(Math.abs(plane.normal[2])).toBeCloseTo(1, 4);
  expect(plane.point[2]).toBeCloseTo(0, 3);
  expect(bounds.max[2]).toBeCloseTo(0.04, 3);
  expect(mask).toBe(area);
});
