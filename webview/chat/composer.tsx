import { useEffect, useState, type KeyboardEvent } from "react";
import type { ChatStatus } from "../../extension/protocol/chat";
import { Icon } from "../shared/icon";
import { Button } from "../toolkit";
import { host } from "./host";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const counted = (count: number, noun: string) =>
  `${compact.format(count).toLowerCase().replace("m", "M")} ${noun}${count === 1 ? "" : "s"}`;

export function Composer({ status }: { status: ChatStatus }) {
  const { busy, model, spent, subjects } = status;
  // A choice shows at once, without waiting for the extension to confirm it.
  const [subject, setSubject] = useState(status.subject);
  useEffect(() => setSubject(status.subject), [status.subject]);
  const pick = (id: string) => {
    setSubject(id);
    host.post({ type: "pick", subject: id });
  };
  const [text, setText] = useState(() => host.restore()?.unsent ?? "");
  const type = (unsent: string) => {
    setText(unsent);
    host.save({ unsent });
  };
  const send = () => {
    if (busy || !text.trim()) return;
    host.post({ type: "send", text });
    type("");
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  };

  return (
    <footer>
      <div className="composer">
        <textarea
          aria-label="Message"
          placeholder={spent.turns > 0 ? "Ask for a change" : "Describe the task"}
          rows={2}
          value={text}
          onChange={(event) => type(event.target.value)}
          onKeyDown={onKeyDown}
        />
        <div className="controls">
          <select
            aria-label="Task"
            title={subjects.find(({ id }) => id === subject)?.instruction}
            disabled={busy}
            value={subject}
            onChange={(event) => pick(event.target.value)}
          >
            <option value="">Any task</option>
            {subjects.map(({ id, label }) => (
              <option key={id} value={id}>
                {label}
              </option>
            ))}
          </select>
          <button
            className="model"
            title="Change the model"
            onClick={() => host.post({ type: "setUpModel" })}
          >
            {model}
          </button>
          {busy ? (
            <Button
              key="stop"
              appearance="icon"
              ariaLabel="Stop"
              title="Stop"
              onClick={() => host.post({ type: "stop" })}
            >
              <Icon name="stop" />
            </Button>
          ) : (
            <Button
              key="send"
              appearance="icon"
              ariaLabel="Send"
              title="Send (Enter)"
              disabled={!text.trim()}
              onClick={send}
            >
              <Icon name="send" />
            </Button>
          )}
        </div>
      </div>
      <div className="spent muted">
        {counted(spent.tokens, "token")} · {counted(spent.rollouts, "rollout")}
      </div>
    </footer>
  );
}
