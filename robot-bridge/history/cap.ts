import { rmSync } from "node:fs";
import { z } from "zod";
import { EtudeError } from "../protocol/errors";
import { etudePath, readJson, writeJson } from "./layout";

export const CAP_VARIABLE = "ETUDE_MAX_STORAGE_MB";
export const DEFAULT_CAP_MEGABYTES = 2000;

const Saved = z.object({ formatVersion: z.literal(1), maxMegabytes: z.number().nonnegative() });

const capFile = (project: string) => etudePath(project, "storage.json");
const savedCap = (project: string) =>
  Saved.safeParse(readJson(capFile(project))).data?.maxMegabytes;

/** Leaves the editor's setting where every process finds it. `.etude/` must exist. */
export function saveCap(project: string, maxMegabytes: number | undefined): void {
  if (maxMegabytes === savedCap(project)) return;
  if (maxMegabytes === undefined) rmSync(capFile(project), { force: true });
  else writeJson(capFile(project), { formatVersion: 1, maxMegabytes });
}

/** From the environment, or else the editor's setting. A cap of 0 is none. */
export function capBytes(project: string, environment = process.env): number {
  const text = environment[CAP_VARIABLE]?.trim();
  const megabytes = text ? Number(text) : (savedCap(project) ?? DEFAULT_CAP_MEGABYTES);
  if (!(megabytes >= 0)) {
    throw new EtudeError("BAD_INPUT", `${CAP_VARIABLE} is "${text}", which is not a size.`, {
      hint: "Give a number of megabytes, such as 500, or 0 for no cap.",
    });
  }
  return megabytes === 0 ? Infinity : megabytes * 1e6;
}
