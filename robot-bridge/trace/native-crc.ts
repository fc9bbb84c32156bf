// The build puts this in place of `@foxglove/crc`, with which MCAP's writer sums every image in
// JavaScript. Node's own is several times faster.
import { crc32 as zlibCrc32 } from "node:zlib";

export const crc32Init = (): number => 0;
export const crc32Update = (crc: number, data: Uint8Array): number =>
  // zlib starts afresh when it is given an empty buffer.
  data.byteLength === 0 ? crc : zlibCrc32(data, crc);
export const crc32Final = (crc: number): number => crc;
export const crc32 = (data: Uint8Array): number => crc32Update(crc32Init(), data);
