import { resolve } from "node:path";
import { EtudeError } from "../protocol/errors";
import { reportOf } from "../protocol/reports";
import type { Handler } from "./handler";
import { claimOutput, outputFolder, runName } from "./output";
import { defaultSeed, prepare } from "./prepare";

export const run: Handler<"run"> = async (params, context) => {
  const { project, out, target, perception } = params;
  const { pool, onEvent, signal } = context;
  pool.prepare(1);
  const { task, compiled } = await prepare(params, context);
  const seed = params.seed ?? defaultSeed(task);
  const program = await compiled;

  const tracePath =
    out === undefined
      ? resolve(
          outputFolder(project, task.seeds.heldout.includes(seed) ? "heldout" : "runs"),
          `${runName(params.policy, task.name, `seed-${seed}`)}.mcap`,
        )
      : claimOutput(resolve(project, out), "MCAP");

  let started = false;
  try {
    return await pool.run(
      { task, seed, target, perception, program, tracePath },
      {
        signal,
        onEvent(event) {
          started = true;
          onEvent?.(event);
        },
      },
    );
  } catch (error) {
    if (!started || !(error instanceof EtudeError) || error.code !== "CANCELLED") throw error;
    // Its thread had to be ended, but the trace holds every finished call.
    const { readTrace } = await import("../trace/reader");
    return reportOf(await readTrace(tracePath), tracePath);
  }
};
