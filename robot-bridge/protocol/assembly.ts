import type { Pose, Vec2, Vec3 } from "./geometry";
import type { Collider } from "./robot";
import type { Shape } from "./scene";

/** One rigid piece about the centre of its bounding box: how it collides and how it looks. */
export interface Form {
  colliders: Collider[];
  shapes: Shape[];
  /** Its outline from above is an ellipse, not a rectangle. */
  round: boolean;
  /** The height at which things rest on it or in it. */
  seatZ: number;
  massKg: number;
}

/** Metres and newtons for a slide; radians and N·m for a hinge. */
export interface PartJoint {
  type: "slide" | "hinge";
  axis: Vec3;
  range: Vec2;
  /** A point on the axis, in the part's frame; its centre if absent. */
  anchor?: Vec3;
  /** Where it starts unless the task says otherwise; nearest to 0 if absent. */
  rest?: number;
  /** What it takes to move it. */
  friction?: number;
}

/** An object as plain data, before a task names and places it. */
export interface Assembly {
  /** Of the main body: handles stick out beyond it. */
  size: Vec3;
  form: Form;
  parts: Member[];
}

export interface Member extends Assembly {
  name: string;
  /** Its owner's label and then its name if absent, as in "red mug handle". */
  label?: string;
  /** Stands for the name in that label, so that two handles can look alike. */
  noun?: string;
  ownerFromPart: Pose;
  joint?: PartJoint;
  /** A fleck of a spill: a body of its own, but not a part that anyone can name. */
  isMark?: boolean;
}
