import { z } from "zod";
import { Body, Shape } from "./scene";

/** A shape as triangles. The arrays are little-endian bytes in base64: float32, float32, uint32. */
export const MeshShape = Shape.omit({ geometry: true }).extend({
  positions: z.string(),
  normals: z.string(),
  indices: z.string(),
});
export type MeshShape = z.infer<typeof MeshShape>;

/** A body as a page draws it. */
export const MeshBody = Body.extend({ shapes: z.array(MeshShape) });
export type MeshBody = z.infer<typeof MeshBody>;
