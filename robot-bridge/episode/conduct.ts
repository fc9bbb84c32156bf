import { setImmediate } from "node:timers/promises";
import type { PolicySession } from "../policy/runtime";
import { EtudeError, type ErrorInfo } from "../protocol/errors";
import type { Target } from "../targets/target";
import type { Calls } from "./calls";

/** A loop of calls that take no time would never reach the task's time limit. */
const MAX_CALLS_AT_ONE_INSTANT = 2000;
/** Physics never waits, so without a pause a request to stop would go unheard. */
const LISTEN_EVERY_MS = 25;

export type Ending = { state: "finished" | "stopped" } | { state: "failed"; error: ErrorInfo };

interface Performance {
  session: PolicySession;
  calls: Calls;
  target: Target;
  timeLimitSeconds: number;
  signal?: AbortSignal;
}

/** Takes turns between the policy and the world until the policy ends or must be ended. */
export async function conduct({
  session,
  calls,
  target,
  timeLimitSeconds,
  signal,
}: Performance): Promise<Ending> {
  let instant = { seconds: target.timeSeconds, calls: 0 };
  let listenedMs = performance.now();
  for (let turn = await session.start(); !signal?.aborted;) {
    if (turn.state === "finished") return turn;
    if (turn.state === "failed") return turn;
    await calls.start(turn.calls);

    const last = turn.calls.at(-1);
    if (target.timeSeconds > instant.seconds)
      instant = { seconds: target.timeSeconds, calls: calls.count };
    if (last && calls.count - instant.calls > MAX_CALLS_AT_ONE_INSTANT) {
      const { file, line, column } = last.stack[0];
      const message = `The policy made ${MAX_CALLS_AT_ONE_INSTANT} calls without letting time pass.`;
      const hint = "Nothing changes until the robot moves or waits: bound this loop.";
      return { state: "failed", error: { code: "TIMEOUT", message, hint, file, line, column } };
    }
    if (turn.state === "immediate") {
      turn = await session.resume(calls.takeReplies(last!.id));
      continue;
    }

    while (!calls.hasReplies) {
      if (target.timeSeconds >= timeLimitSeconds) {
        const timeout = new EtudeError(
          "TIMEOUT",
          `The task's time limit of ${timeLimitSeconds} s ran out.`,
          {
            value: timeLimitSeconds,
            hint: "Bound the loop, or raise `timeLimit` in the task.",
          },
        );
        await calls.interrupt(timeout);
        const [reply] = calls.takeReplies();
        return { state: "failed", error: reply && "error" in reply ? reply.error : timeout.info };
      }
      await calls.tick();
      if (performance.now() - listenedMs < LISTEN_EVERY_MS) continue;
      await setImmediate();
      if (signal?.aborted) return { state: "stopped" };
      listenedMs = performance.now();
    }
    turn = await session.resume(calls.takeReplies());
  }
  return { state: "stopped" };
}
