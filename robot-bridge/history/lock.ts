import { mkdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, etudePath, unlessMissing } from "./layout";

/** Work under the lock takes far less, or renews it. An older lock is a killed process's. */
const STALE_MS = 10_000;
const RETRY_MS = 15;

function take(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

const release = (path: string) => rmSync(path, { recursive: true, force: true });

function isStale(path: string): boolean {
  const taken = unlessMissing(() => statSync(path).mtimeMs);
  return taken !== undefined && Math.abs(Date.now() - taken) > STALE_MS;
}

/** Pinning, deleting and evicting take turns, across processes. */
export async function withStorageLock<T>(project: string, work: (renew: () => void) => T) {
  const lock = etudePath(project, "storage.lock");
  const breaker = `${lock}.break`;
  while (!take(lock)) {
    // One at a time, or the second to find it stale would remove the first one's fresh lock.
    if (isStale(lock) && take(breaker)) {
      if (isStale(lock)) release(lock);
      release(breaker);
    } else if (isStale(breaker)) release(breaker);
    await sleep(RETRY_MS * (0.5 + Math.random()));
  }
  try {
    return work(() => utimesSync(lock, new Date(), new Date()));
  } finally {
    release(lock);
  }
}
