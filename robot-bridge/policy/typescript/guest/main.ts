import type { CallReply } from "../../runtime";
import { decode, encode } from "../codec";
import { HOOKS } from "../sites";
import { surfaceRejections, verifyAllAwaited } from "./awaits";
import type { Guest, Setup } from "./boundary";
import { apiFunction, countCallsInFlight, settle } from "./calls";
import { beginTurn, here, hooks, stalledSite, topLevelSite } from "./frames";
import { installGlobals } from "./globals";
import { fail, host } from "./host";
import { EtudeError, failureOf } from "./origins";
import { stackOf } from "./stack";

/** Set once the policy has reached its end. */
let encodedResult: string | undefined;

async function run({ entry, args }: Setup): Promise<void> {
  try {
    const exports = (await import(entry)) as { default?: unknown };
    if (args && typeof exports.default !== "function")
      throw new TypeError(`${entry} must have a function as its default export.`);
    const main = exports.default as (...args: unknown[]) => unknown;
    encodedResult = encode(args && (await main(...args)));
    surfaceRejections();
  } catch (error) {
    fail(failureOf(error, topLevelSite()));
  }
}

export const { start, resume, rest, sample }: Guest = {
  start(text) {
    const setup = decode(text) as Setup;
    const functions = setup.api.map((it) => [it.name, apiFunction(it)]);
    const api = { ...Object.fromEntries(functions), EtudeError };
    Object.defineProperty(globalThis, HOOKS, { value: Object.freeze({ ...hooks, api }) });
    installGlobals(setup.random);
    beginTurn(countCallsInFlight);
    void run(setup);
  },

  resume(replies) {
    beginTurn(countCallsInFlight);
    settle(decode(replies) as CallReply[]);
  },

  rest() {
    const isBusy = countCallsInFlight() > 0;
    if (encodedResult !== undefined) {
      verifyAllAwaited(isBusy);
      host.finish(encodedResult);
    }
    if (!isBusy) fail({ kind: "stalled", site: stalledSite() });
  },

  sample: () => JSON.stringify(stackOf(here(), false)),
};
