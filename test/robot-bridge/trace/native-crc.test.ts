import { crc32 } from "@foxglove/crc";
import { expect, test } from "vitest";
import * as native from "../../../robot-bridge/trace/native-crc";

test("Node's checksum stands in for the MCAP library's, whole or in pieces", () => {
  const bytes = Uint8Array.from({ length: 1000 }, (_, at) => at * 37);
  const pieces = [bytes.subarray(0, 3), new Uint8Array(0), bytes.subarray(3)];
  expect(native.crc32(bytes)).toBe(crc32(bytes));
  expect(native.crc32Final(pieces.reduce(native.crc32Update, native.crc32Init()))).toBe(
    crc32(bytes),
  );
});
