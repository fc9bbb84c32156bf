import { memo, useLayoutEffect, useRef, useState } from "react";
import type { Activity, SessionEvent } from "../../extension/protocol/session";
import { Markdown } from "../shared/markdown";
import { Spinner } from "../toolkit";
import { PlaceLink, ToolCard } from "./card";

/** A long chat draws this many entries at first, and as many again on request. */
const PAGE = 200;
const AT_END_PIXELS = 24;

function Ending({ reason, error }: Extract<SessionEvent, { type: "ended" }>) {
  if (error) {
    const place = error.file ? `${error.file}${error.line ? `:${error.line}` : ""}: ` : "";
    return (
      <p className="problem" role="alert">
        {place}
        {error.message} {error.hint}
      </p>
    );
  }
  if (reason === "done") return null;
  const spent = `The budget of ${reason} is spent. Send a message to go on.`;
  return <p className="notice">{reason === "stopped" ? "Stopped." : spent}</p>;
}

// An activity and the event that it becomes yield the same elements, so a selection outlives it.
const Entry = memo(function Entry({ entry }: { entry: SessionEvent | Activity }) {
  switch (entry.type) {
    case "user":
      return <p className="user">{entry.text}</p>;
    case "text":
    case "assistant":
      return entry.text.trim() ? <Markdown text={entry.text} /> : null;
    case "tool": {
      if ("card" in entry) return <ToolCard title={entry.title} card={entry.card} />;
      const { card, pictures, text } = entry.result;
      return <ToolCard title={entry.title} card={card} pictures={pictures} report={text} />;
    }
    case "notice":
      return (
        <p className="notice">
          {entry.text} {entry.place && <PlaceLink place={entry.place} label="Open" />}
        </p>
      );
    case "compacted":
      return <p className="notice">Earlier messages were dropped to fit the model's context.</p>;
    case "waiting":
      return (
        <div className="waiting muted">
          <Spinner /> {entry.text}…
        </div>
      );
    case "ended":
      return <Ending {...entry} />;
    case "context":
      return null;
  }
});

export function Transcript({ events, activity }: { events: SessionEvent[]; activity?: Activity }) {
  const entries = activity ? [...events, activity] : events;
  const [first, setFirst] = useState(Math.max(0, entries.length - PAGE));
  const scroller = useRef<HTMLDivElement>(null);
  /** As of the last render. Scroll events come too late to tell whether the reader moved since. */
  const last = useRef({ height: 0, asked: -1 });

  useLayoutEffect(() => {
    const element = scroller.current!;
    const asked = events.findLastIndex(({ type }) => type === "user");
    const wasAtEnd = last.current.height - element.scrollTop - element.clientHeight < AT_END_PIXELS;
    const isSelecting = document.getSelection()?.isCollapsed === false;
    if (asked !== last.current.asked || (wasAtEnd && !isSelecting)) {
      element.scrollTop = element.scrollHeight;
      if (entries.length - first > 2 * PAGE) setFirst(entries.length - PAGE);
    }
    last.current = { height: element.scrollHeight, asked };
  }, [events, activity]);

  const from = first < entries.length ? first : 0;
  return (
    <div className="transcript" ref={scroller} role="log" aria-busy={activity !== undefined}>
      {from > 0 && (
        <button className="link" onClick={() => setFirst(Math.max(0, from - PAGE))}>
          Show earlier messages
        </button>
      )}
      {entries.slice(from).map((entry, index) => (
        <Entry key={from + index} entry={entry} />
      ))}
    </div>
  );
}
