import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { maskWhere } from "../../../robot-bridge/math/mask";
import { IDENTITY, poseOf } from "../../../robot-bridge/math/pose";
import { drawPicture } from "../../../robot-bridge/render/picture";

/** 100 × 80 pixels of grey at 1 m, where a centimetre is a pixel and the axis is at (50, 40). */
const frameOf = (
  grey: (pixel: number) => number = () => 100,
  depth: (pixel: number) => number = () => 1,
) => ({
  camera: "scene",
  timeSeconds: 0,
  intrinsics: { width: 100, height: 80, fx: 100, fy: 100, cx: 50, cy: 40 },
  worldFromCamera: IDENTITY,
  rgb: new Uint8Array(24000).map((_, byte) => grey(Math.floor(byte / 3))),
  depthMeters: new Float32Array(8000).map((_, pixel) => depth(pixel)),
});

function decode(picture) {
  const { width, data } = PNG.sync.read(Buffer.from(picture.base64, "base64"));
  return (x, y) => [...data.subarray(4 * (y * width + x), 4 * (y * width + x) + 3)];
}

const GREY = [100, 100, 100];
const drawn = (evidence, width?) => decode(drawPicture(frameOf(), { evidence: [evidence], width }));
const square = maskWhere(
  100,
  80,
  (p) => Math.abs((p % 100) - 70) <= 5 && Math.abs(Math.floor(p / 100) - 50) <= 5,
);
const sight = {
  kind: "sight",
  source: "sensed",
  camera: "scene",
  frame: 0,
  detections: [{ label: "", score: 1, mask: square }],
};
const path = (...actual) => ({
  kind: "path",
  source: "sensed",
  goal: poseOf([9, 9, 1]),
  planned: [],
  actual,
});

test("a plain picture holds the frame's pixels", () => {
  const picture = drawPicture(frameOf((pixel) => pixel % 251));
  expect(picture).toMatchObject({ mimeType: "image/png", width: 100, height: 80, camera: "scene" });
  expect(decode(picture)(7, 3)).toEqual([56, 56, 56]);
});

test("shrinking averages fine stripes", () => {
  const picture = drawPicture(
    frameOf((pixel) => (pixel % 2) * 200),
    { width: 25 },
  );
  expect(picture.height).toBe(20);
  expect(decode(picture)(12, 10)).toEqual(GREY);
});

test("in depth, nearer is brighter and unknown is black", () => {
  const frame = frameOf(undefined, (pixel) => [0, NaN][pixel] ?? 0.5 + pixel / 8000);
  const at = decode(drawPicture(frame, { channel: "depth" }));
  const lightness = [5, 20, 40, 70]
    .map((y) => at(50, y))
    .map(([r, g, b]) => 0.2 * r + 0.7 * g + 0.1 * b);
  expect(lightness).toEqual([...new Set(lightness)].sort((a, b) => b - a));
  expect([...at(0, 0), ...at(1, 0)]).toEqual([0, 0, 0, 0, 0, 0]);
});

test.each([1, 2])("a mask is tinted, outlined and numbered at %i× its size", (zoom) => {
  const at = drawn(sight, 100 * zoom);
  expect(at(70 * zoom, 50 * zoom)[0]).toBeGreaterThan(105);
  expect(at(70 * zoom, 50 * zoom)[0]).toBeLessThan(130);
  expect(at(76 * zoom, 50 * zoom)[0]).toBeGreaterThan(220);
  expect(at(70 * zoom + 5, 45 * zoom - 12)[0]).toBeGreaterThan(220);
  expect(at(80 * zoom, 50 * zoom)).toEqual(GREY);
});

test("another camera's mask and the simulator's truth are never drawn", () => {
  const contact = { bodies: ["a", "b"], position: [0, 0, 1], normal: [1, 0, 0], forceNewtons: 9 };
  const evidence: any = [
    { ...sight, camera: "wrist" },
    { ...sight, source: "truth" },
    { kind: "contacts", source: "truth", contacts: [contact] },
  ];
  expect(drawPicture(frameOf(), { evidence })).toEqual(drawPicture(frameOf()));
});

test("drawing leaves the frame as it was", () => {
  const frame = frameOf();
  drawPicture(frame, { evidence: [sight as any] });
  expect(frame.rgb.every((byte) => byte === 100)).toBe(true);
});

test("a path is drawn where it projects, and not behind the camera", () => {
  expect(drawn(path([-0.3, 0.1, 1], [0.3, 0.1, 1]))(50, 50)).toEqual([255, 176, 32]);
  const passing = drawn(path([0.1, 0, 1], [0.1, 0, -1]));
  expect(passing(90, 40)).toEqual([255, 176, 32]);
  expect(passing(45, 40)).toEqual(GREY);
});

test("the best grasp stands out, and rejected ones show only when there is no other", () => {
  const grasp = (x, rejected?) => ({ pose: poseOf([x, 0, 1.04]), width: 0.2, score: 1, rejected });
  const grasps = (...candidates) => drawn({ kind: "grasps", source: "sensed", candidates });
  const at = grasps(grasp(0), grasp(0.2), grasp(-0.2, "too wide"));
  expect(at(50, 45)).toEqual([70, 255, 130]);
  expect(at(70, 45)[2]).toBeGreaterThan(180);
  expect(at(30, 45)).toEqual(GREY);
  expect(grasps(grasp(-0.2, "too wide"))(30, 45)[0]).toBeGreaterThan(180);
});

test("a grip is green when it holds and red when it missed", () => {
  const grip = (event) =>
    drawn({ kind: "grip", source: "sensed", event, widthMeters: 0, tool: poseOf([0.1, 0.1, 1]) })(
      60,
      50,
    );
  expect(grip("grasped")).toEqual([70, 255, 130]);
  expect(grip("missed")).toEqual([255, 90, 90]);
});

test.each([0, 1.5, NaN, 1e6])("a width of %d is refused", (width) => {
  expect(() => drawPicture(frameOf(), { width })).toThrow("pixels wide");
});
