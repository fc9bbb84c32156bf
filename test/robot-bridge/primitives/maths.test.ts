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

test("a policy's own mask gives the same cloud, in its colours, and a box fits a cloud", async () => {
  const { counts, colors, box, axis, refusal } = await evaluate(
    `const cube = await locate("red cube");
    const view = await observe();
    const own = segmentOf(view, readMask(cube.mask).flatMap((bit, index) => (bit ? [index] : [])));
    const place = rotateAbout({ position: [1, 2, 3], wxyz: [1, 0, 0, 0] }, [1, 2, 3], 0.5);
    const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((n) =>
      transformPoint(place, [n & 1 ? 0.02 : -0.02, n & 2 ? 0.2 : -0.2, n & 4 ? 0.05 : -0.05]));
    const box = fitBox(corners);
    let refusal;
    try { segmentOf(view, [[1, 1e6]]); } catch (error) { refusal = error.message; }`,
    `{ counts: [cube.points.count, own.points.count], colors: readColors(own.mask, 5), box, refusal,
       axis: distance(transformPoint(box, [1, 0, 0]), transformPoint(place, [0, 1, 0])) }`,
  );
  expect(counts[1]).toBe(counts[0]);
  expect(colors.map(([red, green]) => red > 2 * green)).toEqual(Array(5).fill(true));
  expect(box).toMatchObject({ position: near([1, 2, 3], 4), size: near([0.4, 0.1, 0.04], 4) });
  expect(axis).toBeCloseTo(0, 4);
  expect(refusal).toContain("[1,1000000] is not in the 640×480 image");
});
