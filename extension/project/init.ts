import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createFile } from "../../robot-bridge/disk";
import { installedPath } from "../../robot-bridge/installation";
import { COPIED_FILES, STARTER_FILES } from "./starter";

/** Adds whichever of a project's files are missing. Paths are relative, with forward slashes. */
export function initProject(folder: string): { created: string[]; kept: string[] } {
  const copies = Object.entries(COPIED_FILES).map(
    ([path, shipped]) => [path, readFileSync(installedPath(shipped), "utf8")] as const,
  );
  const created: string[] = [];
  const kept: string[] = [];
  for (const [path, text] of [...Object.entries(STARTER_FILES), ...copies]) {
    (createFile(join(folder, path), text) ? created : kept).push(path);
  }
  return { created, kept };
}
