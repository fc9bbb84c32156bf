import { axesOf } from "../math/rotation";
import { addScaled, dot, scale } from "../math/vec";
import type { Intrinsics, Pose, Vec3 } from "../protocol/geometry";
import { type Part, Unchanged } from "./parts";
import { type Projection, rasterize, type Row, type Surface } from "./raster";

/** Finds the nearest triangle at each pixel. Each result lasts until the next is drawn. */
export class Visibility {
  private surface = surfaceOf(0, 0);
  /** The world alone, as the latest fixed camera saw it. */
  private background = surfaceOf(0, 0);
  private readonly backgroundInputs = new Unchanged();

  draw({ intrinsics, worldFromCamera, isFixed }: View, world: Part[], moving: Part[]): Surface {
    const { width, height } = intrinsics;
    const projection = projectionOf(intrinsics, worldFromCamera);
    const { x, y, w } = projection;
    const before = (limit: number, row: Row) => row.map((value, i) => limit * w[i]! - value) as Row;
    const frustum = [x, y, w, before(width, x), before(height, y)];
    const projected = (parts: Part[]) => {
      const inView = parts.filter((part) => !frustum.some((plane) => part.isOutside(plane)));
      for (const part of inView) part.project(projection);
      return inView;
    };

    const surface = (this.surface = resized(this.surface, width, height));
    const worldInView = projected(world);
    if (isFixed) {
      if (!this.backgroundInputs.test(worldInView, [width, height, ...x, ...y, ...w])) {
        this.background = resized(this.background, width, height);
        paint(cleared(this.background), worldInView);
      }
      surface.nearness.set(this.background.nearness);
      surface.triangles.set(this.background.triangles);
    } else paint(cleared(surface), worldInView);
    paint(surface, projected(moving));
    return surface;
  }
}

interface View {
  intrinsics: Intrinsics;
  worldFromCamera: Pose;
  isFixed: boolean;
}

function surfaceOf(width: number, height: number): Surface {
  const pixels = width * height;
  return { width, height, nearness: new Float32Array(pixels), triangles: new Int32Array(pixels) };
}

const resized = (surface: Surface, width: number, height: number): Surface =>
  surface.width === width && surface.height === height ? surface : surfaceOf(width, height);

function cleared(surface: Surface): Surface {
  surface.nearness.fill(0);
  surface.triangles.fill(-1);
  return surface;
}

function paint(surface: Surface, parts: Part[]): void {
  for (const part of parts)
    rasterize(surface, part.prepared.mesh, part.vertices, part.firstTriangle);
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
