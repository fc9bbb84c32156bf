import { setMaxListeners } from "node:events";
import { formatError } from "../../../robot-bridge/protocol/errors";
import { openLibrary } from "../../../skills";
import { practise, retryIfWeak, scoreFrozen, writeOnce } from "./actor";
import { actorsOf, headOf, ofType, type Actor } from "./entries";
import { stateOf, takeSnapshots } from "./library";
import { proposeTasks } from "./play";
import { Stage, type Campaign } from "./stage";

/** The first failure stops the others, and is thrown once they have all come to rest. */
async function sideBySide(
  campaign: Campaign,
  actors: Actor[],
  width: number,
  work: (campaign: Campaign, actor: Actor) => Promise<void>,
): Promise<void> {
  const failure = new AbortController();
  const signal = AbortSignal.any([campaign.signal, failure.signal]);
  setMaxListeners(0, signal);
  const queue = actors.values();
  const lane = async (): Promise<void> => {
    for (const actor of queue) {
      if (signal.aborted) return;
      await work({ ...campaign, signal }, actor).catch((error: unknown) => failure.abort(error));
    }
  };
  await Promise.all(Array.from({ length: width }, lane));
  signal.throwIfAborted();
}

/** Runs from the top on every resumption: each step first asks the journal whether it is done. */
export async function coordinate(campaign: Campaign, width: number): Promise<void> {
  const { journal, project } = campaign;
  const { entries } = journal;
  const { switches, play } = headOf(entries).plan;
  const library = switches.skills ? openLibrary(project) : undefined;
  const everyone = (work: Parameters<typeof sideBySide>[3]) =>
    sideBySide(campaign, actorsOf(entries), width, work);
  if (library && !library.frozen) await library.recover();
  library?.list();
  for (const problem of library?.problems() ?? [])
    campaign.onNote?.(`Skipped ${formatError(problem)}`);

  for (let round = 1; round <= (play?.rounds ?? 0); round++) {
    if (!ofType(entries, "proposed").some((each) => each.round === round)) {
      const stage = new Stage(campaign, `round ${round}`, "propose");
      await stage.conduct(() => proposeTasks(stage, round));
      journal.append({ type: "proposed", round });
    }
    const actors = actorsOf(entries).filter((actor) => actor.round === round);
    await sideBySide(campaign, actors, width, practise);
  }
  if (switches.zeroShot) {
    if (library) await takeSnapshots(library, journal);
    await everyone(writeOnce);
  } else {
    await everyone(practise);
    await everyone(retryIfWeak);
  }
  // No model is asked anything from here on, so held-out results reach no program, skill or task.
  await everyone(scoreFrozen);
  journal.append({ type: "finished", library: library && stateOf(library.list()) });
}
