import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { z } from "zod";
import { writeError } from "../disk";
import type { EpisodeJob } from "../episode/job";
import { outputFolder } from "../service/output";
import { etudePath, readText } from "./layout";

export const HELDOUT_LOG_FORMAT_VERSION = 1;
export const HELDOUT_LOG_FILE = "heldout-log.jsonl";

/** What counting needs. A line of a later format still counts if it has these. */
const Counted = z.object({ id: z.string(), task: z.string(), taskHash: z.string() });

function parseLine(line: string): z.infer<typeof Counted>[] {
  try {
    return [Counted.parse(JSON.parse(line))];
  } catch {
    return [];
  }
}

/**
 * Logs jobs of one task that are about to run, if any is on a held-out seed, and gives the number
 * of that task's earlier entries. Each entry is one append, and is counted from its place in the
 * file, so processes need no lock and no two get the same number. A program that does not compile
 * learns nothing from a seed, so it gets the count and no entry.
 */
export function logHeldout(
  project: string,
  kind: "run" | "evaluation",
  jobs: readonly EpisodeJob[],
): number | undefined {
  const heldout = jobs.filter(({ task, seed }) => task.seeds.heldout.includes(seed));
  if (!heldout[0]) return undefined;
  const { task, program } = heldout[0];
  const entry = {
    formatVersion: HELDOUT_LOG_FORMAT_VERSION,
    id: randomUUID(),
    at: new Date().toISOString(),
    kind,
    task: task.name,
    taskHash: task.hash,
    policy: program.source.entry,
    programHash: program.source.hash,
    seeds: heldout.map(({ seed }) => seed),
  };
  outputFolder(project, "heldout");
  const file = etudePath(project, HELDOUT_LOG_FILE);
  // Neither a new name nor an edit makes it a new task.
  const ofTask = () =>
    (readText(file) ?? "")
      .split("\n")
      .flatMap(parseLine)
      .filter((each) => each.task === task.name || each.taskHash === task.hash);
  try {
    if (program.error) return ofTask().length;
    // A writer that was killed may have left half a line.
    const start = /[^\n]$/.test(readText(file)?.slice(-1) ?? "") ? "\n" : "";
    appendFileSync(file, `${start}${JSON.stringify(entry)}\n`);
    return ofTask().findIndex(({ id }) => id === entry.id);
  } catch (error) {
    throw writeError(file, error, "Held-out seeds run only if that is logged, and the log");
  }
}
