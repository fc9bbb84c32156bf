import type { Pose } from "../../protocol/geometry";
import type { TargetFile } from "../file";
import { streamOf } from "./camera";
import { fault, Link } from "./link";
import { settingsOf } from "./settings";
import { Tf } from "./tf";

/** What TF knows of the two ends of a hand-eye calibration, which need not be Etude's own frames. */
export async function readFrames(
  file: TargetFile,
  camera: string,
  { parent, child }: { parent: string; child: string },
): Promise<{ baseFromParent: Pose; childFromCamera: Pose }> {
  const { url, timeoutSeconds, baseFrame, cameras } = settingsOf(file);
  const { color, colorInfo } = cameras.find(({ name }) => name === camera)!;
  const link = await Link.open(url, timeoutSeconds);
  try {
    const tf = new Tf(link);
    tf.follow();
    const find = async (a: string, b: string): Promise<Pose> => {
      const pose = await tf.find(a, b, timeoutSeconds);
      if (pose) return pose;
      throw fault(
        `TF does not link ${b} to ${a}.`,
        "Start the robot's and the camera's drivers, and check that the calibration is this camera's.",
      );
    };
    const { frame } = await streamOf(link, color, colorInfo, timeoutSeconds);
    return {
      baseFromParent: await find(baseFrame, parent),
      childFromCamera: await find(child, frame),
    };
  } finally {
    await link.close();
  }
}
