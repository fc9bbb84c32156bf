import { EtudeError } from "../protocol/errors";
import type { Frame } from "../protocol/image";
import { plural } from "../protocol/text";
import type { RunRecord, Samples } from "../protocol/trace";
import { badTrace, damaged } from "./errors";
import { frameFrom } from "./frames";
import { cutBeforeHeader } from "./identify";
import { McapFile } from "./mcap-file";
import { MESSAGE_TYPES, type FrameInfo } from "./messages";
import { Scanner, type Entry } from "./scanner";
import { Streams } from "./streams";
import { cameraTopic, TOPICS } from "./topics";

/** An open trace. Calls and logs are in memory; images and streams are read when asked for. */
export class TraceReader {
  /** `refresh` adds to this object. */
  readonly record: RunRecord;
  /** The stored frames, by id. */
  readonly frames: FrameInfo[] = [];

  private readonly scanner: Scanner;
  private readonly streams: Streams;
  private readonly images: { color: Entry; depth: Entry }[] = [];
  private readonly latestByTopic = new Map<string, Entry>();

  constructor(private readonly file: McapFile) {
    this.scanner = new Scanner(file);
    const [first] = this.scanner.scan();
    if (!first) throw cutBeforeHeader(file.path);
    const header = this.scanner.load(first, MESSAGE_TYPES.header.decode);
    this.record = { header, calls: [], logs: [] };
    this.streams = new Streams(this.scanner, header);
    this.catchUp();
  }

  /** False while the run goes on, and for a killed run that was not repaired. */
  get finished(): boolean {
    return this.scanner.finished;
  }

  /** Takes in what was written since the last look. Resolves to whether there was anything. */
  async refresh(): Promise<boolean> {
    return this.catchUp();
  }

  async frame(id: number): Promise<Frame> {
    const [info, images] = [this.frames[id], this.images[id]];
    if (!info || !images) {
      const message = `There is no frame ${id}: the trace holds ${plural(this.frames.length, "frame")}.`;
      throw new EtudeError("BAD_INPUT", message, { file: this.file.path });
    }
    this.scanner.expectSameRun();
    const color = this.scanner.load(images.color, MESSAGE_TYPES.image.decode);
    return this.scanner.load(images.depth, (data) =>
      frameFrom(info, color, MESSAGE_TYPES.image.decode(data)),
    );
  }

  /** The rows from one time to another, both included. */
  async samples(fromSeconds = -Infinity, toSeconds = Infinity): Promise<Samples> {
    this.scanner.expectSameRun();
    return this.streams.between(fromSeconds, toSeconds);
  }

  /** Blends the two nearest rows; before the first or after the last, gives that row. */
  async bodyPosesAt(seconds: number): Promise<Float32Array> {
    if (Number.isNaN(seconds)) throw new EtudeError("BAD_INPUT", "The time is not a number.");
    this.scanner.expectSameRun();
    const poses = this.streams.posesAt(seconds);
    if (!poses) throw badTrace(this.file.path, "The trace ends before any pose was recorded.");
    return poses;
  }

  /** The time of the last recorded row, or 0. */
  async durationSeconds(): Promise<number> {
    this.scanner.expectSameRun();
    return this.streams.endSeconds();
  }

  async close(): Promise<void> {
    this.file.close();
  }

  private catchUp(): boolean {
    let grew = false;
    for (const entry of this.scanner.scan()) {
      this.take(entry);
      grew = true;
    }
    if (grew) this.record.calls.sort((a, b) => a.index - b.index);
    return grew;
  }

  private take(entry: Entry): void {
    const { record, scanner } = this;
    switch (entry.channel.topic) {
      case TOPICS.calls:
        record.calls.push(scanner.load(entry, MESSAGE_TYPES.call.decode));
        break;
      case TOPICS.logs:
        record.logs.push(scanner.load(entry, MESSAGE_TYPES.log.decode));
        break;
      case TOPICS.end:
        record.end = scanner.load(entry, MESSAGE_TYPES.end.decode);
        break;
      case TOPICS.samples:
        this.streams.add(entry);
        break;
      case TOPICS.frames:
        this.takeFrame(entry);
        break;
      default:
        this.latestByTopic.set(entry.channel.topic, entry);
    }
  }

  private takeFrame(entry: Entry): void {
    const info = this.scanner.load(entry, MESSAGE_TYPES.frame.decode);
    const [color, depth] = (["color", "depth"] as const).map((part) => {
      const topic = cameraTopic(info.camera, part);
      const image = this.latestByTopic.get(topic);
      this.latestByTopic.delete(topic);
      return image;
    });
    if (!color || !depth || info.id !== this.frames.length)
      throw damaged(
        this.file.path,
        entry.chunk.offset,
        `frame ${this.frames.length} is incomplete`,
      );
    this.frames.push(info);
    this.images.push({ color, depth });
  }
}

/** Opens a finished, killed or running trace. The caller closes it. */
export async function openTrace(path: string): Promise<TraceReader> {
  const file = await McapFile.open(path);
  try {
    return new TraceReader(file);
  } catch (error) {
    file.close();
    throw error;
  }
}

export async function readTrace(path: string): Promise<RunRecord> {
  const reader = await openTrace(path);
  await reader.close();
  return reader.record;
}
