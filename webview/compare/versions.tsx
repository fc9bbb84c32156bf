import type { VersionsPage } from "../../extension/protocol/compare";
import type { FileDiff, SeedChange } from "../../robot-bridge/protocol/history";
import { Headings } from "./heading";
import { host } from "./host";

function fateOf({ outcome, diagnosis }: SeedChange["before"]): string {
  if (diagnosis) return `${diagnosis.cause} at ${diagnosis.file}:${diagnosis.line}`;
  return outcome === "success" ? "passed" : outcome;
}

function Seeds({ title, tone, seeds }: { title: string; tone: string; seeds: SeedChange[] }) {
  const groups = new Map<string, number[]>();
  for (const { seed, before, after } of seeds) {
    const change = [...new Set([fateOf(before), fateOf(after)])].join(" → ");
    if (!groups.has(change)) groups.set(change, []);
    groups.get(change)!.push(seed);
  }
  return (
    <section className={`seeds ${seeds.length > 0 ? tone : "empty"}`} aria-label={title}>
      <h2>
        <span className="count">{seeds.length}</span> {title}
      </h2>
      {[...groups].map(([change, numbers]) => (
        <div key={change}>
          <p className="muted">{change}</p>
          {numbers.map((seed) => (
            <button
              key={seed}
              className="seed"
              title={`Compare the two runs of seed ${seed}`}
              onClick={() => host.post({ type: "compareSeed", seed })}
            >
              {seed}
            </button>
          ))}
        </div>
      ))}
    </section>
  );
}

function Hunk({ oldStart, newStart, lines }: FileDiff["hunks"][number]) {
  return (
    <tbody>
      {lines.map((line, index) => (
        <tr key={index} className={{ "+": "added", "-": "removed" }[line[0]!]}>
          <td className="muted">{line[0] !== "+" && oldStart++}</td>
          <td className="muted">{line[0] !== "-" && newStart++}</td>
          <td>{line[0]}</td>
          <td className="code">{line.slice(1)}</td>
        </tr>
      ))}
    </tbody>
  );
}

export function Versions({ page }: { page: VersionsPage }) {
  return (
    <main className="versions">
      <Headings {...page} />
      <div className="changes">
        <Seeds title="fixed" tone="good" seeds={page.fixed} />
        <Seeds title="broken" tone="bad" seeds={page.broken} />
        <Seeds title="still failing" tone="" seeds={page.stillFailing} />
        <Seeds title="still passing" tone="" seeds={page.stillPassing} />
      </div>
      {page.diff.length === 0 && <p className="note muted">No change of the source to show.</p>}
      {page.diff.map(({ path, hunks }) => (
        <table key={path} className="diff">
          <caption>{path}</caption>
          {hunks.map((hunk) => (
            <Hunk key={hunk.oldStart} {...hunk} />
          ))}
        </table>
      ))}
    </main>
  );
}
