import type { RawFrame } from "./boundary";
import type { Position, Scope } from "./frames";
import { snapshot } from "./snapshot";

const MAX_FRAMES = 32;
const VALUES_PER_VARIABLE = 64;
const VALUES_PER_FRAME = 400;
const VARIABLES_PER_FRAME = 64;

/** In the order of declaration. The innermost and latest variables get the budget first. */
function localsOf(innermost: Scope | null): Record<string, unknown> {
  const seen = new Set<string>();
  const entries: [string, unknown][] = [];
  let left = VALUES_PER_FRAME;
  for (let scope = innermost; scope; scope = scope[0]) {
    const names = scope[1].split(",");
    for (let index = names.length - 1; index >= 0; index--) {
      const name = names[index]!;
      if (seen.has(name) || entries.length >= VARIABLES_PER_FRAME) continue;
      seen.add(name);
      try {
        const value = scope[2](index);
        if (typeof value === "function") continue;
        const values = Math.min(VALUES_PER_VARIABLE, left);
        const bounds = { values, depth: 4, items: 16, characters: 200 };
        entries.push([name, snapshot(value, bounds)]);
        left -= values - bounds.values;
      } catch {
        // Its declaration has not run yet.
      }
    }
  }
  return Object.fromEntries(entries.reverse());
}

/** Innermost first. A deep stack loses its middle. */
function positionsOf(top: Position | undefined): Position[] {
  const positions: Position[] = [];
  for (let position = top; position; position = position.frame.caller) positions.push(position);
  if (positions.length > MAX_FRAMES)
    positions.splice(MAX_FRAMES / 2, positions.length - MAX_FRAMES);
  return positions;
}

/** Nearly whole copies, for a console to pass on to calls. Functions cannot be copied. */
export function copyLocals(top: Position | undefined, frame: number, names: string[]) {
  const positions = positionsOf(top);
  const wanted = new Set(names);
  const entries: [string, unknown][] = [];
  for (const position of [positions[frame], positions.at(-1)])
    for (let scope = position?.scope; scope; scope = scope[0])
      for (const [index, name] of scope[1].split(",").entries()) {
        if (!wanted.delete(name)) continue;
        try {
          const value = scope[2](index);
          const bounds = {
            values: 50_000,
            depth: 16,
            items: 10_000,
            characters: 10_000,
            isExact: true,
          };
          if (typeof value !== "function") entries.push([name, snapshot(value, bounds)]);
        } catch {
          // Its declaration has not run yet.
        }
      }
  return Object.fromEntries(entries);
}

export function stackOf(top: Position | undefined, withLocals: boolean): RawFrame[] {
  return positionsOf(top).map(({ frame, site, loops, scope }) => ({
    site,
    activation: frame.activation,
    iterations: loops,
    locals: withLocals ? localsOf(scope) : {},
  }));
}
