import type { PerceptionProvider } from "../perception/provider";
import { EtudeError } from "../protocol/errors";
import type { Frame, MaskRuns } from "../protocol/image";
import { suggest } from "../protocol/text";
import type { Target } from "../targets/target";

/** A frame and its id in the trace. */
export interface Exposure {
  id: number;
  frame: Frame;
}

/** What stays in the bridge while a policy holds a number for it. */
type Held =
  | { kind: "image"; exposure: Exposure }
  | { kind: "mask"; exposure: Exposure; mask: MaskRuns }
  | { kind: "points"; points: Float32Array };

/** A frame takes about 3 MB. */
const MAX_KEPT_FRAMES = 64;
const MAX_KEPT_POINT_BYTES = 128e6;

/** The cameras of one episode, and the images, masks and clouds that its policy refers to. */
export class Senses {
  private readonly exposures: Exposure[] = [];
  private readonly held = new Map<number, Held>();
  private nextHandle = 1;
  private pointBytes = 0;

  constructor(
    private readonly target: Target,
    readonly provider: PerceptionProvider,
    private readonly store: (frame: Frame) => Promise<number>,
  ) {}

  get cameras(): string[] {
    return this.target.scene.cameras.map((camera) => camera.name);
  }

  /** Calls made at one instant share one exposure. */
  async expose(camera = this.cameras[0] ?? "scene"): Promise<Exposure> {
    if (!this.cameras.includes(camera)) {
      throw new EtudeError("BAD_ARGUMENT", `There is no camera "${camera}".`, {
        value: camera,
        hint: suggest(camera, this.cameras),
      });
    }
    const latest = this.exposures.findLast(({ frame }) => frame.camera === camera);
    if (latest?.frame.timeSeconds === this.target.timeSeconds) return latest;

    const frame = await this.target.capture(camera);
    const exposure = { id: await this.store(frame), frame };
    if (this.exposures.push(exposure) > MAX_KEPT_FRAMES) {
      const oldest = this.exposures.shift();
      for (const [handle, item] of this.held)
        if (item.kind !== "points" && item.exposure === oldest) this.held.delete(handle);
    }
    return exposure;
  }

  /** One byte a pixel: 1 where the camera sees the robot itself. */
  robotMask({ bodyIds }: Frame): Uint8Array | undefined {
    if (!bodyIds) return undefined;
    const isRobot = [0, ...this.target.scene.bodies.map((body) => Number(body.kind === "robot"))];
    const mask = new Uint8Array(bodyIds.length);
    for (let pixel = 0; pixel < mask.length; pixel++) mask[pixel] = isRobot[bodyIds[pixel]!]!;
    return mask;
  }

  keep(item: Held): number {
    if (item.kind === "points") this.makeRoomFor(item.points.byteLength);
    this.held.set(this.nextHandle, item);
    return this.nextHandle++;
  }

  get<Kind extends Held["kind"]>(kind: Kind, handle: number): Extract<Held, { kind: Kind }> {
    const item = this.held.get(handle);
    if (item?.kind === kind) return item as Extract<Held, { kind: Kind }>;
    const expired = !item && handle > 0 && handle < this.nextHandle;
    throw new EtudeError(
      "BAD_ARGUMENT",
      expired ? `That ${kind} handle is too old to be kept.` : `That is no ${kind} handle.`,
      { value: handle, hint: "Look again, and pass on what the call returns." },
    );
  }

  private makeRoomFor(bytes: number): void {
    this.pointBytes += bytes;
    for (const [handle, item] of this.held) {
      if (this.pointBytes <= MAX_KEPT_POINT_BYTES) return;
      if (item.kind !== "points") continue;
      this.pointBytes -= item.points.byteLength;
      this.held.delete(handle);
    }
  }
}
