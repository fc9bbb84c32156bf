import { z } from "zod";
import type { RunComparison, VersionComparison } from "../../robot-bridge/protocol/history";
import type { CallStatus } from "../../robot-bridge/protocol/trace";

const Side = z.enum(["left", "right"]);
export type Side = z.infer<typeof Side>;

export const FromCompare = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  /** Asks for a row's details and pictures. */
  z.object({ type: z.literal("select"), row: z.int() }),
  z.object({ type: z.literal("openTrace"), side: Side, step: z.int().optional() }),
  z.object({ type: z.literal("compareSeed"), seed: z.int() }),
]);
export type FromCompare = z.infer<typeof FromCompare>;

export interface Heading {
  title: string;
  result: string;
  /** Absent if nothing judged it. */
  passed?: boolean;
  facts: string[];
}

export interface CallLine {
  step: number;
  call: string;
  status: CallStatus;
  summary: string;
  place: string;
}

export interface CallDetails {
  /** One line for each value: its path among the arguments and the result, and its text. */
  fields: [path: string, text: string][];
  problem?: string;
  /** A data URL. */
  picture?: string;
}

export interface RunsPage extends RunComparison {
  type: "runs";
  headings: Record<Side, Heading>;
  calls: Record<Side, CallLine[]>;
}

export interface VersionsPage extends VersionComparison {
  type: "versions";
  headings: Record<Side, Heading>;
}

export interface RowDetails extends Partial<Record<Side, CallDetails>> {
  type: "details";
  row: number;
}

export type ToCompare = RunsPage | VersionsPage | RowDetails;
