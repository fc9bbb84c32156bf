/** Fewer rollouts at once than this would leave cores idle; more would be run in vain. */
const WIDTH = 3;

export interface Race<Entrant> {
  /** Asked at each step, since a person may add or drop one. Of those that finish, the earlier wins a tie. */
  entrants(): Entrant[];
  /** Everyone meets them in this order. */
  seeds: readonly number[];
  /** Whether it passed, for each seed that it has run, in this race or before. */
  outcomes(entrant: Entrant): ReadonlyMap<number, boolean>;
  /** The entrants' batches may run side by side. */
  run(batches: { entrant: Entrant; seeds: number[] }[]): Promise<void>;
  /** Drops an entrant that fails the first half of the seeds, without exception. */
  dropsHopeless?: boolean;
  /** Runs on an entrant that can still tie with a later one, so that the earlier wins every tie. */
  settlesTies?: boolean;
  /** Rollouts at once, where more can run than on one machine. */
  width?: number;
}

/**
 * Finds the entrant that passes the most seeds. Those with the fewest failures run next, and one
 * stops once it has failed as often as an entrant that finished. So the winner has the score that
 * full evaluation would find, unless it was dropped as hopeless.
 */
export async function race<Entrant>(options: Race<Entrant>): Promise<Entrant | undefined> {
  const { seeds, dropsHopeless, settlesTies } = options;
  const width = Math.max(WIDTH, options.width ?? 0);
  for (;;) {
    const field = options.entrants().map((entrant) => {
      const outcomes = options.outcomes(entrant);
      const left = seeds.filter((seed) => !outcomes.has(seed));
      const failures = seeds.filter((seed) => outcomes.get(seed) === false).length;
      return { entrant, left, failures, ran: seeds.length - left.length };
    });
    const [leader] = field
      .filter(({ left }) => left.length === 0)
      .sort((a, b) => a.failures - b.failures);
    const alive = field.filter(({ left, failures, ran }, place) => {
      const isHopeless = dropsHopeless && leader && failures === ran && ran > seeds.length / 2;
      const winsTie = settlesTies && failures === leader?.failures && place < field.indexOf(leader);
      const canWin = winsTie || failures < (leader?.failures ?? Infinity);
      return left.length > 0 && canWin && !isHopeless;
    });
    if (alive.length === 0) return leader?.entrant;

    const fewest = Math.min(...alive.map(({ failures }) => failures));
    // Among equals, the earlier go first: once one finishes, the others need not.
    const front = alive.filter(({ failures }) => failures === fewest).slice(0, width);
    const [first] = front;
    const isProven = first!.ran - first!.failures >= WIDTH;
    const runners = isProven
      ? front.slice(0, Math.ceil(width / Math.max(first!.left.length, WIDTH)))
      : front;
    const count = Math.floor(width / runners.length);
    await options.run(
      runners.map(({ entrant, left }) => ({ entrant, seeds: left.slice(0, count) })),
    );
  }
}

/** Where the leader mostly passes, the seeds that it fails tell soonest who can beat it. */
export function seedOrder(seeds: readonly number[], leader: ReadonlyMap<number, boolean>) {
  const failed = seeds.filter((seed) => leader.get(seed) === false);
  return failed.length > seeds.length / 2 ? [...seeds] : [...new Set([...failed, ...seeds])];
}
