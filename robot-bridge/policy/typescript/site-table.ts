import type { SourceLocation, StackFrame } from "../../protocol/program";
import type { RawFrame } from "./guest/boundary";
import { FIRST_SITE_KEY, SITES_KEY, type Site } from "./sites";

/** Turns the numbers that instrumented code reports back into places. */
export class SiteTable {
  private readonly sites = new Map<number, Site>();
  private entry = "";

  constructor(modules: Record<string, string>, entry: string) {
    this.add(modules, entry);
  }

  /** The sites of a further console block. */
  add(modules: Record<string, string>, entry: string): void {
    const first = Number(modules[FIRST_SITE_KEY] ?? 0);
    const sites = JSON.parse(modules[SITES_KEY] ?? "[]") as Site[];
    for (const [offset, site] of sites.entries()) this.sites.set(first + offset, site);
    this.entry = entry;
  }

  get(index: number): Site {
    const start = { file: this.entry, line: 1, column: 1, owner: "(top level)", loops: [] };
    return this.sites.get(index) ?? start;
  }

  location(index: number): SourceLocation {
    const { file, line, column } = this.get(index);
    return { file, line, column };
  }

  frame({ site, activation, iterations, locals }: RawFrame): StackFrame {
    const { owner, loops } = this.get(site);
    return {
      ...this.location(site),
      name: owner,
      activation,
      loops: loops.map((line, depth) => ({ line, iteration: iterations[depth] ?? 1 })),
      locals,
    };
  }

  /** The outermost loop that went round between two samples; failing that, where they part. */
  spinningPlace(earlier: RawFrame[], later: RawFrame[]): SourceLocation {
    const before = earlier.map((raw) => this.frame(raw)).reverse();
    let place = this.location(later[0]?.site ?? -1);
    for (const [depth, raw] of later.toReversed().entries()) {
      const [then, now] = [before[depth], this.frame(raw)];
      if (then?.activation !== now.activation) break;
      place = this.location(raw.site);
      const loop = now.loops.find(({ line, iteration }, index) => {
        const old = then.loops[index];
        return old?.line !== line || old.iteration !== iteration;
      });
      if (loop)
        return { ...place, line: loop.line, column: loop.line === now.line ? now.column : 1 };
    }
    return place;
  }
}
