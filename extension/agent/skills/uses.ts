// A skill is taken up when the agent reads it or imports its helper. The next score on the debug
// seeds, against the one before, says how that went.
import type { Policy } from "../../../skills";
import { skillsImportedBy } from "../../../skills/helpers";
import type { Version } from "../versions";
import type { Job, Workbench } from "../workbench";
import { mayWrite, skillsOf } from "./setup";

interface Ledger {
  /** Read since the last score, each with the number of versions there were by then. */
  read: Map<string, number>;
  /** The best rate recorded so far for each skill. */
  recorded: Map<string, number>;
  /** Offered after a diagnosis. */
  offered: Set<string>;
  lastRate?: number;
  /** The debug rate of the latest version that the agent was asked to learn from. */
  promptedAt?: number;
}

const ledgers = new WeakMap<Job, Ledger>();

export function ledgerOf(job: Job): Ledger {
  if (!ledgers.has(job))
    ledgers.set(job, { read: new Map(), recorded: new Map(), offered: new Set() });
  return ledgers.get(job)!;
}

export function noteRead(bench: Workbench, name: string): void {
  if (!bench.hasJob) return;
  const { read, offered } = ledgerOf(bench.job);
  if (!read.has(name)) read.set(name, bench.job.draft.versions.all.length);
  offered.add(name);
}

export function policyOfVersion(bench: Workbench, { draft }: Job, version: Version): Policy {
  const files = Object.entries(draft.overlayOf(version)).map(
    ([path, text]) => [bench.nameOf(path), text] as const,
  );
  return { entry: bench.nameOf(draft.path), files: Object.fromEntries(files) };
}

const importedBy = ({ files }: Version): string[] =>
  Object.entries(files).flatMap(([name, text]) => skillsImportedBy(name, text));

/** To be called when a version has got its score on the debug seeds. */
export function recordUses(bench: Workbench, job: Job, version: Version): void {
  const rate = version.scores.debug?.rate;
  if (rate === undefined) return;
  const ledger = ledgerOf(job);
  const { library } = skillsOf(bench);
  const imported = importedBy(version);
  const read = [...ledger.read].flatMap(([name, then]) => (version.number > then ? name : []));
  for (const skill of new Set([...imported, ...read])) {
    const imports = imported.includes(skill);
    const best = ledger.recorded.get(skill);
    ledger.read.delete(skill);
    // Once a task, and again for a better policy on its helper: later changes are tried on that.
    if (!mayWrite(bench) || (best !== undefined && !(imports && rate > best))) continue;
    ledger.recorded.set(skill, rate);
    library.recordUse({
      skill,
      task: job.task.reference,
      robot: job.task.robot,
      perception: bench.sceneOf(job).perception,
      before: ledger.lastRate,
      after: rate,
      policy: imports ? policyOfVersion(bench, job, version) : undefined,
      key: JSON.stringify(version.files),
    });
  }
  ledger.lastRate = rate;
}
