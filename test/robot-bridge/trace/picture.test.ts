import { rmSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { maskWhere } from "../../../robot-bridge/math/mask";
import { poseOf } from "../../../robot-bridge/math/pose";
import { drawPicture } from "../../../robot-bridge/render/picture";
import { tracePicture } from "../../../robot-bridge/trace/picture";
import { TraceWriter } from "../../../robot-bridge/trace/writer";
import { cameraAt, flatten, thing } from "../render/panda-scene";
import { makeProject } from "../../support/project";
import { sampleCall, sampleFrame, sampleHeader } from "./sample-run";

const stored = { ...sampleFrame(0), camera: "side" };
const sight: any = {
  kind: "sight",
  source: "sensed",
  camera: "side",
  frame: 0,
  detections: [{ label: "cube", score: 1, mask: maskWhere(32, 24, (pixel) => pixel > 700) }],
};

/** Step 0 takes a picture; in step 1 a red cube goes from the middle of the view to `endY`. */
async function writeTrace(path = join(makeProject(), "run.mcap"), endY = 0.3) {
  const cameras = [
    cameraAt([1, 0, 0], [0, 0, 0], 64, 48),
    { ...cameraAt([-1, 0, 0], [0, 0, 0], 32, 24), name: "side" },
  ];
  const scene = { bodies: [thing({ type: "box", size: [0.1, 0.1, 0.1] })], cameras };
  const writer = await TraceWriter.create(path, { ...sampleHeader({ signals: 1 }), scene });
  await writer.writeFrame(stored);
  await writer.writeSamples({
    timesSeconds: Float64Array.of(0, 1),
    signals: new Float32Array(2),
    bodyPoses: Float32Array.from(flatten([poseOf([0, 0, 0]), poseOf([0, endY, 0])])),
  });
  await writer.writeCall({ ...sampleCall(0), startSeconds: 0, endSeconds: 0, evidence: [sight] });
  await writer.writeCall({ ...sampleCall(1), startSeconds: 0, endSeconds: 1, evidence: [] });
  await writer.close();
  return path;
}

/** Where the red pixels are: 0 at the left edge, 1 at the right. */
async function cubeIn(params) {
  const { width, data } = PNG.sync.read(Buffer.from((await tracePicture(params)).base64, "base64"));
  const red = [...Array(data.length / 4).keys()].filter((p) => data[p * 4] > 2 * data[p * 4 + 1]);
  return red.reduce((sum, pixel) => sum + (pixel % width) + 0.5, 0) / red.length / width;
}

test("a call that stored a frame shows that frame", async () => {
  const trace = await writeTrace();
  expect(await tracePicture({ trace, step: 0 })).toEqual(
    drawPicture(stored, { evidence: [sight] }),
  );
  expect(await tracePicture({ trace, step: 0, overlay: false })).toEqual(drawPicture(stored));
});

test("other pictures are drawn from the recorded poses", async () => {
  const trace = await writeTrace();
  expect(await cubeIn({ trace, step: 1, when: "before" })).toBeCloseTo(0.5, 1);
  expect(await cubeIn({ trace, step: 1 })).toBeCloseTo(0.77, 1);
  expect(await cubeIn({ trace, width: 200 })).toBeCloseTo(0.77, 1);
  expect(await cubeIn({ trace, step: 1, camera: "side" })).toBeCloseTo(0.23, 1);
  expect(await cubeIn({ trace, step: 0, camera: "scene" })).toBeCloseTo(0.5, 1);
  expect(await tracePicture({ trace, width: 200 })).toMatchObject({ width: 200, height: 150 });
});

test("an unknown step or camera names the choices", async () => {
  const trace = await writeTrace();
  await expect(tracePicture({ trace, step: 2 })).rejects.toMatchObject({
    info: { code: "BAD_INPUT", file: trace, hint: "Choose from 0 to 1." },
  });
  await expect(tracePicture({ trace, camera: "sceen" })).rejects.toMatchObject({
    info: { code: "BAD_INPUT", hint: expect.stringContaining("scene") },
  });
});

test("a trace that was rewritten or removed is noticed", async () => {
  const trace = await writeTrace();
  expect(await cubeIn({ trace })).toBeCloseTo(0.77, 1);
  await writeTrace(trace, -0.3);
  expect(await cubeIn({ trace })).toBeCloseTo(0.23, 1);
  rmSync(trace);
  await expect(tracePicture({ trace })).rejects.toMatchObject({ code: "FILE_NOT_FOUND" });
});

test("requests at once for more traces than stay open all succeed", async () => {
  const traces = await Promise.all(Array.from({ length: 6 }, () => writeTrace()));
  const places = await Promise.all([...traces, ...traces].map((trace) => cubeIn({ trace })));
  for (const place of places) expect(place).toBeCloseTo(0.77, 1);
});
