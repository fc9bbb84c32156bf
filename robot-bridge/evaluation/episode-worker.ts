import { parentPort } from "node:worker_threads";
import { errorInfoOf } from "../protocol/errors";
import { jobs, type FromThread, type JobOptions, type ToThread } from "./jobs";

const port = parentPort!;
const send = (message: FromThread): void => port.postMessage(message);
let stopper = new AbortController();

async function receive(message: ToThread): Promise<void> {
  if (message.type === "stop") return stopper.abort();
  stopper = new AbortController();
  const options: JobOptions = { signal: stopper.signal };
  if (message.wantsEvents) options.onEvent = (event) => send({ type: "event", event });
  try {
    send({ type: "result", result: await jobs[message.name](message.input as never, options) });
  } catch (error) {
    send({ type: "error", error: errorInfoOf(error) });
  }
}

port.on("message", (message: ToThread) => void receive(message));
