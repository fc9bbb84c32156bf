import { cameraPose } from "../math/camera";
import { normalizeQuat } from "../math/rotation";
import { EtudeError } from "../protocol/errors";
import type { Frame } from "../protocol/image";
import { type CameraMount, POSE_STRIDE, type Scene } from "../protocol/scene";
import { Part } from "./parts";
import { Shader } from "./shade";
import { ShadowMap } from "./shadow";
import { Visibility } from "./visibility";

/** A world shape larger than this is a floor or a wall, and casts no shadow. */
const MAX_CASTER_RADIUS_METERS = 2;

// Drawing is synchronous, so all renderers of a thread share these, and what they hold of the
// room lasts from one episode to the next.
const visibility = new Visibility();
const movingShadows = new ShadowMap(0.003);
const worldShadows = new ShadowMap(0.015);

/** Draws a scene on the CPU. The same poses always give the same bytes. */
export class Renderer {
  private readonly world: Part[] = [];
  private readonly moving: Part[] = [];
  private readonly partOfTriangle: Part[] = [];

  constructor(private readonly scene: Scene) {
    scene.bodies.forEach(({ kind, shapes }, body) => {
      for (const shape of shapes) {
        const part = new Part(shape, body, this.partOfTriangle.length);
        (kind === "world" ? this.world : this.moving).push(part);
        for (let corner = 0; corner < part.prepared.mesh.indices.length; corner += 3)
          this.partOfTriangle.push(part);
      }
    });
  }

  render(camera: CameraMount, bodyPoses: ArrayLike<number>, timeSeconds: number): Required<Frame> {
    const needed = this.scene.bodies.length * POSE_STRIDE;
    if (bodyPoses.length < needed)
      throw new EtudeError("FAULT", `The poses hold ${bodyPoses.length} numbers, not ${needed}.`);
    const { world, moving } = this;
    for (const part of [...world, ...moving]) part.place(bodyPoses);
    movingShadows.draw(moving);
    worldShadows.draw(world.filter(({ prepared }) => prepared.radius < MAX_CASTER_RADIUS_METERS));

    const { intrinsics } = camera;
    const { position, wxyz } = cameraPose(camera, bodyPoses);
    const worldFromCamera = { position, wxyz: normalizeQuat(wxyz) };
    const isFixed = camera.body === undefined;
    const surface = visibility.draw({ intrinsics, worldFromCamera, isFixed }, world, moving);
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
}
