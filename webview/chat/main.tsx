import { useEffect, useReducer } from "react";
import type { ChatStatus, ToChat } from "../../extension/protocol/chat";
import type { Activity, SessionEvent } from "../../extension/protocol/session";
import { mount } from "../shared/mount";
import "./chat.css";
import { Composer } from "./composer";
import { host } from "./host";
import { Transcript } from "./transcript";
import { Welcome } from "./welcome";

interface State {
  events: SessionEvent[];
  activity?: Activity;
  status?: ChatStatus;
}

function reduce(state: State, message: ToChat): State {
  if (message.type === "status") return { ...state, status: message.status };
  const events = state.events.slice(0, message.from).concat(message.events);
  return { ...state, events, activity: message.activity };
}

function ChatPage() {
  const [{ events, activity, status }, receive] = useReducer(reduce, { events: [] });
  useEffect(() => {
    const stopListening = host.listen(receive);
    host.post({ type: "ready" });
    return stopListening;
  }, []);
  if (!status) return null;
  return (
    <main>
      {events.length > 0 && <Transcript events={events} activity={activity} />}
      {(events.length === 0 || status.blocker) && <Welcome status={status} />}
      {(!status.blocker || status.busy) && <Composer status={status} />}
    </main>
  );
}

mount(<ChatPage />);
