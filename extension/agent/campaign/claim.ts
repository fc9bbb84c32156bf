import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning, listFolder } from "../../../robot-bridge/history/layout";
import { EtudeError } from "../../../robot-bridge/protocol/errors";

const MARKER = /^running-(\d+)-/;

function markersIn(folder: string): { path: string; pid: number }[] {
  return listFolder(folder).flatMap(({ name }) => {
    const pid = Number(MARKER.exec(name)?.[1]);
    return pid > 0 ? [{ path: join(folder, name), pid }] : [];
  });
}

export const isClaimed = (folder: string): boolean =>
  markersIn(folder).some(({ pid }) => isRunning(pid));

/**
 * Makes this the only writer of a campaign, and returns the release. Each claimant leaves its
 * marker before it looks for others, so of two that race at least one sees the other.
 */
export function claim(folder: string): () => void {
  const own = join(folder, `running-${process.pid}-${randomUUID()}`);
  const release = () => rmSync(own, { force: true });
  writeFileSync(own, "");
  for (const { path, pid } of markersIn(folder)) {
    if (path === own) continue;
    if (!isRunning(pid)) {
      rmSync(path, { force: true });
      continue;
    }
    release();
    throw new EtudeError("BAD_INPUT", `This campaign is running already, as process ${pid}.`, {
      file: path,
      hint: "If that process is something else, delete this file.",
    });
  }
  return release;
}
