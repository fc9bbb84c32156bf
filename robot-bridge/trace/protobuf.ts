import protobuf from "protobufjs";
import descriptor from "protobufjs/ext/descriptor.js";
import type { MessageType } from "./topics";

export interface ProtobufType<Value> extends MessageType {
  encode(value: Value): Uint8Array;
  decode(bytes: Uint8Array): Value;
}

/** Each field as `name: [number, type]`; a type that ends in [] repeats. */
type Fields = Record<string, [number, string]>;

/** Foxglove's names and field numbers are fixed by its published schemas. */
const MESSAGES = {
  "google.protobuf.Timestamp": { seconds: [1, "int64"], nanos: [2, "int32"] },
  "foxglove.Vector3": { x: [1, "double"], y: [2, "double"], z: [3, "double"] },
  "foxglove.Quaternion": { x: [1, "double"], y: [2, "double"], z: [3, "double"], w: [4, "double"] },
  "foxglove.RawImage": {
    timestamp: [1, ".google.protobuf.Timestamp"],
    width: [2, "fixed32"],
    height: [3, "fixed32"],
    encoding: [4, "string"],
    step: [5, "fixed32"],
    data: [6, "bytes"],
    frame_id: [7, "string"],
  },
  "foxglove.CameraCalibration": {
    timestamp: [1, ".google.protobuf.Timestamp"],
    width: [2, "fixed32"],
    height: [3, "fixed32"],
    distortion_model: [4, "string"],
    D: [5, "double[]"],
    K: [6, "double[]"],
    R: [7, "double[]"],
    P: [8, "double[]"],
    frame_id: [9, "string"],
  },
  "foxglove.FrameTransform": {
    timestamp: [1, ".google.protobuf.Timestamp"],
    parent_frame_id: [2, "string"],
    child_frame_id: [3, "string"],
    translation: [4, ".foxglove.Vector3"],
    rotation: [5, ".foxglove.Quaternion"],
  },
  "etude.Samples": {
    times_seconds: [1, "double[]"],
    signals: [2, "float[]"],
    body_poses: [3, "float[]"],
  },
} satisfies Record<string, Fields>;

type MessageName = keyof typeof MESSAGES;

/** A FileDescriptorSet with one file for each message, imports first, as protoc would write. */
function descriptorSetOf(name: MessageName): Uint8Array {
  const files = new Map<string, object>();
  const add = (fullName: MessageName): string => {
    const parts = fullName.split(".");
    const file = fullName.startsWith("google.") ? fullName.toLowerCase() : fullName;
    const path = `${file.replaceAll(".", "/")}.proto`;
    const dependency = new Set<string>();
    const field = Object.entries<Fields[string]>(MESSAGES[fullName]).map(
      ([key, [number, type]]) => {
        const label = type.endsWith("[]") ? "LABEL_REPEATED" : "LABEL_OPTIONAL";
        if (!type.startsWith("."))
          return { name: key, number, label, type: `TYPE_${type.replace("[]", "").toUpperCase()}` };
        dependency.add(add(type.slice(1) as MessageName));
        return { name: key, number, label, type: "TYPE_MESSAGE", typeName: type };
      },
    );
    files.set(path, {
      name: path,
      package: parts.slice(0, -1).join("."),
      dependency: [...dependency],
      messageType: [{ name: parts.at(-1), field }],
      syntax: "proto3",
    });
    return path;
  };
  add(name);
  const { FileDescriptorSet } = descriptor;
  return FileDescriptorSet.encode(
    FileDescriptorSet.fromObject({ file: [...files.values()] }),
  ).finish();
}

const root = new protobuf.Root();
for (const [fullName, fields] of Object.entries<Fields>(MESSAGES)) {
  const parts = fullName.split(".");
  const entries = Object.entries(fields).map(([key, [id, type]]) => [
    key,
    { id, type: type.replace("[]", ""), rule: type.endsWith("[]") ? "repeated" : undefined },
  ]);
  const message = protobuf.Type.fromJSON(parts.pop()!, { fields: Object.fromEntries(entries) });
  root.define(parts).add(message);
}

export function protobufType<Value extends object>(name: MessageName): ProtobufType<Value> {
  const type = root.lookupType(name);
  let schema: Uint8Array | undefined;
  return {
    name,
    messageEncoding: "protobuf",
    schemaEncoding: "protobuf",
    schema: () => (schema ??= descriptorSetOf(name)),
    encode: (value) => type.encode(value).finish(),
    decode: (bytes) => type.decode(bytes) as unknown as Value,
  };
}
