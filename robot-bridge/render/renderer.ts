import { cameraPose } from "../math/camera";
import { normalizeQuat } from "../math/rotation";
import { EtudeError } from "../protocol/errors";
import type { Frame } from "../protocol/image";
import { type CameraMount, POSE_STRIDE, type Scene, type Shape } from "../protocol/scene";
import { Part, Unchanged } from "./parts";
import { Shader, type Background, type Images } from "./shade";
import { ShadowMap } from "./shadow";
import { projected, Visibility, type View } from "./visibility";

/** A world shape larger than this is a floor or a wall, and casts no shadow. */
const MAX_CASTER_RADIUS_METERS = 2;

// Drawing is synchronous, so all renderers of a thread share these, and what they hold of the
// room lasts from one episode to the next.
const visibility = new Visibility();
const movingShadows = new ShadowMap(0.003);
const worldShadows = new ShadowMap(0.015);
const noShadows = new ShadowMap(1);
/** The world alone, as the latest fixed camera saw it. */
const room: Background & { surface: Visibility; inputs: Unchanged } = {
  surface: new Visibility(),
  inputs: new Unchanged(),
};

function imagesFor({ intrinsics: { width, height } }: View): Images {
  return {
    rgb: new Uint8Array(width * height * 3),
    depthMeters: new Float32Array(width * height),
    bodyIds: new Uint16Array(width * height),
  };
}

/** Draws a scene on the CPU. The same poses always give the same bytes. */
export class Renderer {
  private readonly world: Part[] = [];
  private readonly moving: Part[] = [];
  private readonly parts: Part[] = [];
  private readonly partOfTriangle: Uint32Array;

  constructor(private readonly scene: Scene) {
    const uses = new Map<Shape, number>();
    let triangles = 0;
    scene.bodies.forEach(({ kind, shapes }, body) => {
      for (const shape of shapes) {
        const twins = uses.get(shape) ?? 0;
        uses.set(shape, twins + 1);
        const part = new Part(shape, body, triangles, twins);
        (kind === "world" ? this.world : this.moving).push(part);
        this.parts.push(part);
        triangles += part.prepared.mesh.indices.length / 3;
      }
    });
    this.partOfTriangle = new Uint32Array(triangles);
    this.parts.forEach(({ firstTriangle }, index) =>
      this.partOfTriangle.fill(index, firstTriangle, this.parts[index + 1]?.firstTriangle),
    );
  }

  render(camera: CameraMount, bodyPoses: ArrayLike<number>, timeSeconds: number): Required<Frame> {
    const { world, moving } = this;
    const view = this.arrange(camera, bodyPoses);
    movingShadows.draw(moving);
    worldShadows.draw(world.filter(({ prepared }) => prepared.radius < MAX_CASTER_RADIUS_METERS));

    const worldInView = projected(world, view);
    const background = camera.body === undefined ? this.roomIn(view, worldInView) : undefined;
    visibility.begin(view.intrinsics, background?.surface);
    if (!background) visibility.paint(worldInView);
    visibility.paint(projected(moving, view));

    const frame = { camera: camera.name, timeSeconds, ...view, ...imagesFor(view) };
    const shader = new Shader(frame, worldShadows, movingShadows);
    shader.shade(visibility, this.parts, this.partOfTriangle, background);
    return frame;
  }

  /** The depth of `render`, without the cost of light and shadow. */
  renderDepth(camera: CameraMount, bodyPoses: ArrayLike<number>): Float32Array {
    const view = this.arrange(camera, bodyPoses);
    const { nearness } = visibility
      .begin(view.intrinsics)
      .paint(projected([...this.world, ...this.moving], view));
    const depthMeters = new Float32Array(nearness.length);
    for (let pixel = 0; pixel < nearness.length; pixel++)
      if (nearness[pixel]! > 0) depthMeters[pixel] = 1 / nearness[pixel]!;
    return depthMeters;
  }

  private arrange(camera: CameraMount, bodyPoses: ArrayLike<number>): View {
    const needed = this.scene.bodies.length * POSE_STRIDE;
    if (bodyPoses.length < needed)
      throw new EtudeError("FAULT", `The poses hold ${bodyPoses.length} numbers, not ${needed}.`);
    for (const part of this.parts) part.place(bodyPoses);
    const { position, wxyz } = cameraPose(camera, bodyPoses);
    const worldFromCamera = { position, wxyz: normalizeQuat(wxyz) };
    return { intrinsics: camera.intrinsics, worldFromCamera };
  }

  /** It is shaded only when it is wanted a second time: many views are drawn just once. */
  private roomIn(view: View, worldInView: Part[]): Background {
    const { width, height, fx, fy, cx, cy } = view.intrinsics;
    const { position, wxyz } = view.worldFromCamera;
    if (!room.inputs.test(this.world, [width, height, fx, fy, cx, cy, ...position, ...wxyz])) {
      room.surface.begin(view.intrinsics).paint(worldInView);
      room.images = undefined;
    } else if (!room.images) {
      room.images = imagesFor(view);
      const shader = new Shader({ ...view, ...room.images }, worldShadows, noShadows);
      shader.shade(room.surface, this.parts, this.partOfTriangle);
    }
    return room;
  }
}
