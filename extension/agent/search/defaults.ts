import type { Budget } from "../../protocol/session";

/** The paper's K and T. */
export const CANDIDATES = 8;
export const ROUNDS = 5;

export const EVOLVE_BUDGET: Budget = { turns: 60, rollouts: 800, tokens: 1_000_000 };
export const TUNE_ROLLOUTS = 500;
