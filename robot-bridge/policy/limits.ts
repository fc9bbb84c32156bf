/** What one run of a policy may use. docs/policy-api.md is generated from these. */
export const LIMITS = {
  /** Between two awaited calls. */
  computeSeconds: 2.5,
  memoryMegabytes: 128,
  stackKilobytes: 1024,
  /** Of one call's arguments, as JSON. */
  argumentCharacters: 1_000_000,
  callsInFlight: 256,
  logLines: 1000,
  logLineCharacters: 2000,
  logCharacters: 200_000,
  sourceFileBytes: 2_000_000,
} as const;

/** Python loads larger libraries, and its clock is the wall's. The environment can raise these two. */
export const PYTHON_LIMITS = { ...LIMITS, computeSeconds: 10, memoryMegabytes: 2048 } as const;
