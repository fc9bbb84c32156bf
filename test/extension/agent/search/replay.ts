import { race } from "../../../../extension/agent/search/race";

/** Races entrants whose outcomes are known, one list for each, and counts what it would have run. */
export async function replayRace(
  table: boolean[][],
  seeds: number[],
  dropsHopeless: boolean,
  settlesTies = false,
) {
  const known = table.map(() => new Map<number, boolean>());
  let rollouts = 0;
  const winner = await race({
    entrants: () => [...table.keys()],
    seeds,
    dropsHopeless,
    settlesTies,
    outcomes: (entrant) => known[entrant],
    async run(batches) {
      for (const { entrant, seeds } of batches) {
        rollouts += seeds.length;
        for (const seed of seeds) known[entrant].set(seed, table[entrant][seed]);
      }
    },
  });
  const passes = (outcomes: boolean[]) => outcomes.filter(Boolean).length;
  const regret = Math.max(...table.map(passes)) - passes(table[winner!]);
  return { winner, regret, rollouts, known };
}
