// Watches promises, to find the ones that a policy forgot to await.
import type { Misuse } from "./boundary";
import { fail } from "./host";
import { failureOf } from "./origins";

/** The work behind a promise: a robot call, or the run of an async function. */
export interface Work {
  makesCalls: boolean;
}

interface Watch {
  promise: object;
  site: number;
  work?: Work;
  /** The result's property names. Without them, reading any property is a misuse. */
  keys?: string[];
}

const watches = new WeakMap<object, Watch>();
const unawaited = new Set<Watch>();

export function missingAwait(site: number, misuse: Misuse): never {
  return fail({ site, kind: "await", misuse });
}

function misuseOf(key: string | symbol, { keys }: Watch): Misuse | undefined {
  if (key === Symbol.iterator || key === Symbol.toPrimitive) return { how: "unpacked" };
  if (typeof key === "symbol" || key === "toJSON" || key in Promise.prototype) return undefined;
  const isOfResult = !keys || keys.includes(key) || key in Array.prototype || /^\d+$/.test(key);
  return isOfResult ? { how: "read", key } : undefined;
}

// Every way to use a promise (await, then, Promise.all, for await) first reads its `constructor`.
const watchedPrototype = new Proxy(Object.create(Promise.prototype) as object, {
  get(target, key, promise: object) {
    const watch = watches.get(promise);
    if (watch && key === "constructor") unawaited.delete(watch);
    else if (watch?.work?.makesCalls) {
      const misuse = misuseOf(key, watch);
      if (misuse) missingAwait(watch.site, misuse);
    }
    return Reflect.get(target, key, promise) as unknown;
  },
});

export function watchPromise(promise: object, site: number, work?: Work, keys?: string[]): void {
  if (Object.getPrototypeOf(promise) !== Promise.prototype) return;
  if (!Reflect.setPrototypeOf(promise, watchedPrototype)) return;
  const watch = { promise, site, work, keys };
  watches.set(promise, watch);
  unawaited.add(watch);
}

export const siteOfPromise = (promise: object): number | undefined => watches.get(promise)?.site;

/** Whether this is the promise of robot calls, and nothing has waited for it yet. */
export function isLoose(value: unknown): boolean {
  const watch = watches.get(value as object);
  return watch?.work?.makesCalls === true && unawaited.has(watch);
}

/** Fails the run on a rejection that nothing has handled, as Node would. */
export function surfaceRejections(): void {
  for (const watch of [...unawaited]) {
    if (watch.work?.makesCalls) continue;
    (watch.promise as Promise<unknown>).catch((error) => fail(failureOf(error, watch.site)));
    unawaited.add(watch);
  }
}

export const forgetPromises = (): void => unawaited.clear();

/** When the policy has reached its end. */
export function verifyAllAwaited(hasCallsInFlight: boolean): void {
  for (const { site, work } of unawaited)
    if (work?.makesCalls) missingAwait(site, { how: "never" });
  // Such as that of `main().catch(…)`. The loser of an awaited race may still be in flight.
  if (hasCallsInFlight) for (const { site } of unawaited) missingAwait(site, { how: "never" });
}
