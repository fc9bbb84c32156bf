import type { Frame } from "../../protocol/image";
import type { PerceptionProvider, RobotMasks } from "../provider";
import { describe, type Blob } from "./describe";
import { isSpeck, joinPieces } from "./join";
import { RegionMap } from "./regions";
import { match, nameOf } from "./vocabulary";

const LEAST_PIXELS = 25;
/** Anything larger is the room. */
const MOST_METERS = 0.6;
const MOST_BLOBS = 80;

function blobsOf(frame: Frame, robotMask: Uint8Array | undefined): Blob[] {
  const pieces = new RegionMap(frame, robotMask)
    .regions(LEAST_PIXELS)
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_BLOBS)
    .flatMap((pixels) => describe(frame, pixels) ?? [])
    .filter((blob) => Math.max(blob.length, blob.height) < MOST_METERS);
  return joinPieces(frame, pieces).filter((blob) => !isSpeck(blob));
}

/** Finds things from colour and depth alone: what stands on a support, in regions of one colour. */
export function rgbdProvider(robotMasks: RobotMasks): PerceptionProvider {
  const seen = new WeakMap<Frame, Blob[]>();
  return {
    name: "rgbd",
    oracle: false,
    async segment(frame, query) {
      if (!seen.has(frame)) seen.set(frame, blobsOf(frame, robotMasks(frame)));
      const blobs = seen.get(frame)!;
      if ("prompt" in query && query.prompt !== undefined) {
        const label = query.prompt;
        return match(label, blobs).map(({ blob, score }) => ({ label, score, mask: blob.mask }));
      }
      const chosen =
        "pixel" in query
          ? blobs.filter((blob) =>
              blob.pixels.includes(query.pixel[1] * frame.intrinsics.width + query.pixel[0]),
            )
          : blobs;
      return chosen.map((blob) => ({ label: nameOf(blob), score: 1, mask: blob.mask }));
    },
  };
}
