import type { Primitive } from "./define";

export const WATCHING: Primitive[] = [];
