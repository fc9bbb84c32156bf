import type { Vec2 } from "../protocol/geometry";
import type { Frame, MaskRuns } from "../protocol/image";
import type { GraspProposals, GraspRequest } from "./grasps";

export interface Segment {
  label: string;
  /** From 0 to 1. */
  score: number;
  mask: MaskRuns;
}

/** Without a prompt or a pixel, everything in view is asked for. */
export type Query = { prompt?: string; loose?: boolean } | { pixel: Vec2 };

/** Turns an image and a query into masks. Geometry comes later, from depth alone. */
export interface PerceptionProvider {
  name: string;
  /** Whether it reads what only a simulator knows. Every result that used it says so. */
  oracle: boolean;
  segment(frame: Frame, query: Query): Promise<Segment[]>;
  /** Plans grasps in place of the built-in planner. */
  grasps?: GraspProvider;
}

/** One byte a pixel, set where a frame shows the robot itself. */
export type RobotMasks = (frame: Frame) => Uint8Array | undefined;

export type GraspProvider = (request: GraspRequest) => Promise<GraspProposals>;
