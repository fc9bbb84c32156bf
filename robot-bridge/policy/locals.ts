const SPELLED_OUT = new Map<unknown, unknown>([
  ["undefined", undefined],
  ["NaN", NaN],
  ["Infinity", Infinity],
  ["-Infinity", -Infinity],
]);

function revive(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revive);
  if (typeof value === "object" && value !== null) return reviveLocals({ ...value });
  return SPELLED_OUT.has(value) ? SPELLED_OUT.get(value) : value;
}

/** A trace spells out what JSON cannot hold, and the string "undefined" would count as true. */
export function reviveLocals(locals: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(locals).map(([name, value]) => [name, revive(value)]));
}
