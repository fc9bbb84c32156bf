import { z } from "zod";
import type { Bridge } from "../../robot-bridge/protocol/requests";

/** A launch configuration, once the editor has filled in what it left out. */
export const Launch = z.object({
  project: z.string(),
  /** With `trace`: where its policy is now, if not where it ran. */
  policy: z.string().optional(),
  task: z.string().optional(),
  seed: z.int().nonnegative().optional(),
  target: z.string().optional(),
  perception: z.string().optional(),
  /** A recording to open in place of a new run. */
  trace: z.string().optional(),
  /** The call of the recording to start at. */
  step: z.int().nonnegative().optional(),
  /** Go on from `step` with the files as they are now. */
  fork: z.boolean().optional(),
  stopOnEntry: z.boolean().optional(),
  /** Stop on entry if no breakpoint could stop the run. */
  stopWithoutBreakpoints: z.boolean().optional(),
  noDebug: z.boolean().optional(),
});
export type Launch = z.infer<typeof Launch>;

export interface TracePoint {
  trace: string;
  step?: number;
  timeSeconds?: number;
}

/** What the debugger needs of the editor. */
export interface DebugHost {
  bridge: Bridge;
  /** The text of the files with unsaved changes, by absolute path. */
  unsaved(): Record<string, string>;
  /** Told of each place that the debugger comes to by itself. */
  moveCursor(point: TracePoint): void;
}
