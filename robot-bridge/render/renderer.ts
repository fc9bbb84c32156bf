import { cameraPose } from "../math/camera";
import { axesOf, normalizeQuat } from "../math/rotation";
import { addScaled, dot, scale } from "../math/vec";
import { EtudeError } from "../protocol/errors";
import type { Intrinsics, Pose, Vec3 } from "../protocol/geometry";
import type { Frame } from "../protocol/image";
import { type CameraMount, POSE_STRIDE, type Scene } from "../protocol/scene";
import { Part } from "./parts";
import { type Projection, rasterize, type Row, type Surface } from "./raster";
import { Shader } from "./shade";
import { ShadowMap } from "./shadow";

/** A world shape larger than this is a floor or a wall, and casts no shadow. */
const MAX_CASTER_RADIUS_METERS = 2;

// Drawing is synchronous, so all renderers of a thread share these buffers. The world's shadows
// stay drawn from one episode to the next.
let scratch = { nearness: new Float32Array(0), triangles: new Int32Array(0) };
const movingShadows = new ShadowMap(0.003);
const worldShadows = new ShadowMap(0.015);
let worldShadowsOf: unknown[] = [];

/** Draws a scene on the CPU. The same poses always give the same bytes. */
export class Renderer {
  private readonly parts: Part[] = [];
  private readonly partOfTriangle: Part[] = [];
  private readonly movingCasters: Part[] = [];
  private readonly worldCasters: Part[] = [];

  constructor(private readonly scene: Scene) {
    scene.bodies.forEach(({ kind, shapes }, body) => {
      for (const shape of shapes) {
        const part = new Part(shape, body, this.partOfTriangle.length);
        const { mesh, radius } = part.prepared;
        this.parts.push(part);
        for (let corner = 0; corner < mesh.indices.length; corner += 3)
          this.partOfTriangle.push(part);
        if (kind !== "world") this.movingCasters.push(part);
        else if (radius < MAX_CASTER_RADIUS_METERS) this.worldCasters.push(part);
      }
    });
  }

  render(camera: CameraMount, bodyPoses: ArrayLike<number>, timeSeconds: number): Required<Frame> {
    const needed = this.scene.bodies.length * POSE_STRIDE;
    if (bodyPoses.length < needed)
      throw new EtudeError("FAULT", `The poses hold ${bodyPoses.length} numbers, not ${needed}.`);
    for (const part of this.parts) part.place(bodyPoses);
    this.drawShadows();

    const { intrinsics } = camera;
    const { position, wxyz } = cameraPose(camera, bodyPoses);
    const worldFromCamera = { position, wxyz: normalizeQuat(wxyz) };
    const surface = this.drawVisibility(intrinsics, projectionOf(intrinsics, worldFromCamera));
    const pixels = intrinsics.width * intrinsics.height;
    const frame = {
      camera: camera.name,
      timeSeconds,
      intrinsics,
      worldFromCamera,
      rgb: new Uint8Array(pixels * 3),
      depthMeters: new Float32Array(pixels),
      bodyIds: new Uint16Array(pixels),
    };
    new Shader(frame, worldShadows, movingShadows).shade(surface, this.partOfTriangle);
    return frame;
  }

  private drawShadows(): void {
    movingShadows.draw(this.movingCasters);
    const world = this.worldCasters.flatMap(({ shape, origin, axes }) => [
      shape,
      ...origin,
      ...axes,
    ]);
    if (world.length === worldShadowsOf.length && world.every((v, i) => v === worldShadowsOf[i]))
      return;
    worldShadows.draw(this.worldCasters);
    worldShadowsOf = world;
  }

  private drawVisibility({ width, height }: Intrinsics, projection: Projection): Surface {
    const pixels = width * height;
    if (scratch.nearness.length < pixels)
      scratch = { nearness: new Float32Array(pixels), triangles: new Int32Array(pixels) };
    const surface = {
      width,
      height,
      nearness: scratch.nearness.fill(0, 0, pixels),
      triangles: scratch.triangles.fill(-1, 0, pixels),
    };
    const { x, y, w } = projection;
    const before = (limit: number, row: Row) => row.map((value, i) => limit * w[i]! - value) as Row;
    const frustum = [x, y, w, before(width, x), before(height, y)];
    for (const part of this.parts) {
      if (frustum.some((plane) => part.isOutside(plane))) continue;
      part.project(projection);
      rasterize(surface, part.prepared.mesh, part.vertices, part.firstTriangle);
    }
    return surface;
  }
}

function projectionOf({ fx, fy, cx, cy }: Intrinsics, { position, wxyz }: Pose): Projection {
  const [right, down, forward] = axesOf(wxyz);
  const along = (direction: Vec3): Row => [...direction, -dot(direction, position)];
  return {
    x: along(addScaled(scale(right, fx), forward, cx)),
    y: along(addScaled(scale(down, fy), forward, cy)),
    w: along(forward),
    nearness: [0, 0, 0, 1],
  };
}
