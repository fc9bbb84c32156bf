import { z } from "zod";

export const Vec2 = z.tuple([z.number(), z.number()]);
export type Vec2 = z.infer<typeof Vec2>;

export const Vec3 = z
  .tuple([z.number(), z.number(), z.number()])
  .meta({ id: "Vec3", description: "[x, y, z]; metres in the world frame unless stated." });
export type Vec3 = z.infer<typeof Vec3>;

export const Quat = z.tuple([z.number(), z.number(), z.number(), z.number()]).meta({
  id: "Quat",
  description: "A rotation as [w, x, y, z]. [0, 1, 0, 0] points the tool down.",
});
export type Quat = z.infer<typeof Quat>;

export const Pose = z.object({ position: Vec3, wxyz: Quat }).meta({
  id: "Pose",
  description:
    "A position and a rotation. For the tool: the point between the fingertips, with +z the approach direction and the fingers closing along y.",
});
export type Pose = z.infer<typeof Pose>;

/** A pinhole camera: x right, y down, z forward. The centre of the top-left pixel is (0, 0). */
export const Intrinsics = z
  .object({
    width: z.int().positive(),
    height: z.int().positive(),
    fx: z.number(),
    fy: z.number(),
    cx: z.number(),
    cy: z.number(),
  })
  .meta({ id: "Intrinsics", description: "Pinhole model in pixels: x right, y down, z forward." });
export type Intrinsics = z.infer<typeof Intrinsics>;
