import type { Primitive } from "./define";

export const DRIVING: Primitive[] = [];
