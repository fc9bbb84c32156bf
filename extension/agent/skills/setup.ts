import { openLibrary, type Library, type Verifier } from "../../../skills";
import type { ModelClient } from "../model/client";
import type { Workbench } from "../workbench";

export interface SkillSettings {
  /** False, for ablations: no tools, no prompt and no retrieval. */
  enabled: boolean;
  library: Library;
  /** The names of the only skills that the agent gets. */
  only?: readonly string[];
  /** It proposes nothing, and its uses are not recorded. */
  readOnly?: boolean;
  /** False withholds `propose_skill` alone: uses are still recorded. */
  proposes?: boolean;
  /** For the fresh verifier. Without it or `verifier`, proposals wait as "pending". */
  model?: ModelClient;
  verifier?: Verifier;
  /** The most that one retrieval may add to the conversation. */
  tokens?: number;
}

const settings = new WeakMap<Workbench, SkillSettings>();

export function skillsOf(bench: Workbench): SkillSettings {
  if (!settings.has(bench))
    settings.set(bench, { enabled: true, library: openLibrary(bench.project) });
  return settings.get(bench)!;
}

/** Changes only what is given. By default an agent has its project's library and the starters. */
export function configureSkills(bench: Workbench, changes: Partial<SkillSettings>): void {
  Object.assign(skillsOf(bench), changes);
}

export function mayWrite(bench: Workbench): boolean {
  const { enabled, readOnly, library } = skillsOf(bench);
  return enabled && !readOnly && !library.frozen;
}

export const mayPropose = (bench: Workbench): boolean =>
  mayWrite(bench) && skillsOf(bench).proposes !== false;
