import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installedPath } from "../../robot-bridge/installation";
import { EtudeError, messageOf } from "../../robot-bridge/protocol/errors";
import { COPIED_FILES, STARTER_FILES } from "./starter";

/** Returns false, and touches nothing, if the file is already there. */
function createFile(path: string, text: string): boolean {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") return false;
    throw new EtudeError("BAD_INPUT", `It cannot be created: ${messageOf(error)}`, { file: path });
  }
}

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
