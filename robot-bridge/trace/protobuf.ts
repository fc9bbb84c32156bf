import protobuf from "protobufjs";
import descriptor from "protobufjs/ext/descriptor.js";
import { MESSAGES, type Fields, type MessageName } from "./protobuf-messages";
import type { MessageType } from "./topics";

export interface ProtobufType<Value> extends MessageType {
  encode(value: Value): Uint8Array;
  decode(bytes: Uint8Array): Value;
}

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
        const typeName = type.replace("[]", "");
        if (!type.startsWith("."))
          return { name: key, number, label, type: `TYPE_${typeName.toUpperCase()}` };
        dependency.add(add(typeName.slice(1) as MessageName));
        return { name: key, number, label, type: "TYPE_MESSAGE", typeName };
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

/** A new writer would copy an image three times as it grows. */
let spareWriter: protobuf.Writer | undefined;

function encoded(type: protobuf.Type, value: object): Uint8Array {
  const writer = spareWriter ?? protobuf.Writer.create();
  // If encoding throws, the writer is left in mid-message.
  spareWriter = undefined;
  const bytes = type.encode(value, writer).finish();
  spareWriter = writer.reset();
  return bytes;
}

export function protobufType<Value extends object>(name: MessageName): ProtobufType<Value> {
  const type = root.lookupType(name);
  let schema: Uint8Array | undefined;
  return {
    name,
    messageEncoding: "protobuf",
    schemaEncoding: "protobuf",
    schema: () => (schema ??= descriptorSetOf(name)),
    encode: (value) => encoded(type, value),
    decode: (bytes) => type.decode(bytes) as unknown as Value,
  };
}
