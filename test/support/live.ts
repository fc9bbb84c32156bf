import { onTestFinished } from "vitest";
import { PRIMITIVES } from "../../robot-bridge/primitives";

/** Puts the whole API in scope without moving any line. */
export const withApi = (code: string) =>
  `import { ${PRIMITIVES.map(({ name }) => name).join(", ")} } from "etude"; ${code}`;

/** Starts a `live` or a controlled `fork` request, and steps through its pauses. */
export function control(bridge, method: "live" | "fork", params) {
  const stopper = new AbortController();
  const events: any[] = [];
  const pauses: any[] = [];
  let wake = () => {};
  let current;
  const report = bridge.request(method, params, {
    signal: stopper.signal,
    onEvent(event) {
      events.push(event);
      if (event.type === "paused") pauses.push(event.pause);
      wake();
    },
  });
  onTestFinished(async () => {
    stopper.abort();
    await report.catch(() => {});
  });

  /** Resumes, and gives the next pause, or nothing if the run ends. */
  async function next() {
    if (current) await bridge.request("resume", { run: current.run });
    let isOver = false;
    while (pauses.length === 0 && !isOver)
      await Promise.race([
        new Promise<void>((resolve) => (wake = resolve)),
        report.then(() => (isOver = true)),
      ]);
    return (current = pauses.shift());
  }

  return {
    events,
    report,
    next,
    stop: () => stopper.abort(),
    async until(isWanted) {
      while (!isWanted(await next()));
      return current;
    },
    async finish() {
      while (await next());
      return report;
    },
    evaluate: (code: string, { frame, ...options }: any = {}) =>
      bridge.request("console", { run: current.run, code, frame }, options),
  };
}
