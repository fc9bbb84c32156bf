import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installedPath } from "../../robot-bridge/installation";
import { messageOf } from "../../robot-bridge/protocol/errors";
import type { Measure } from "./measure";

/** Runs a script of peers/ on a job, and gives its answer. Both are JSON. */
export type Peer = (script: string, folder: string, job: unknown) => any;

/** Installs robosuite, native MuJoCo and OSMesa if need be. Without them the measure is a miss. */
export async function withPeer(
  name: string,
  measure: (peer: Peer) => Promise<Measure[]>,
): Promise<Measure[]> {
  let python: string;
  try {
    // Not bundled, because it finds its files from its own place.
    const support = pathToFileURL(installedPath("test", "interop", "adapters", "support.js"));
    python = (await import(support.href)).robosuitePython();
  } catch (error) {
    console.error(messageOf(error));
    return [{ name, value: NaN, unit: "×", notRun: "the peer could not be installed" }];
  }
  return measure((script, folder, job) => {
    const file = join(folder, "job.json");
    writeFileSync(file, JSON.stringify(job));
    const output = execFileSync(python, [installedPath("test", "bench", "peers", script), file], {
      env: { ...process.env, MUJOCO_GL: "osmesa" },
      encoding: "utf8",
      stdio: ["ignore", "pipe", "inherit"],
    });
    return JSON.parse(output.trim().split("\n").at(-1)!);
  });
}
