import type { Hit, Query } from "../../../skills";
import type { Workbench } from "../workbench";
import { skillsOf } from "./setup";

/** The policy's folder from the project, where its imports start. */
export const policyFolder = (bench: Workbench): string | undefined =>
  bench.hasJob ? bench.nameOf(bench.job.draft.folder) : undefined;

/** The skills that this agent may have, for its task and robot unless the query says otherwise. */
export function recall(bench: Workbench, query: Query = {}): Hit[] {
  const { library, enabled, only, tokens } = skillsOf(bench);
  if (!enabled) return [];
  const { instruction: text, robot } = bench.hasJob ? bench.job.task : {};
  return library.retrieve({ text, robot, only, tokens, from: policyFolder(bench), ...query });
}

export const textOf = (hits: Hit[]): string => hits.map(({ text }) => text).join("\n\n");
