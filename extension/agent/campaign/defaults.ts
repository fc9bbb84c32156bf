export const CAMPAIGN_DEFAULTS = {
  budget: { turns: 40, rollouts: 600, tokens: 1_000_000 },
  parallel: 4,
  targetRate: 0.9,
};

export const PLAY_DEFAULTS = { rounds: 3, tasksPerRound: 3 };
