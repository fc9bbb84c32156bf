// QuickJS forgets callers after an await, so instrumented code keeps its own stack here.
import { isLoose, missingAwait, watchPromise, type Work } from "./awaits";
import { fail, host } from "./host";
import { failureOf, noteOrigin } from "./origins";

/** The enclosing scope, the variables' names joined by commas, and a getter by index. */
export type Scope = [Scope | null, string, (index: number) => unknown];

/** A frame as it stood at one moment. */
export interface Position {
  frame: Frame;
  site: number;
  loops: number[];
  scope: Scope | null;
}

let running: Frame | undefined;
let latest: Frame | undefined;
let activations = 0;
let hasRunAsync = false;
let reached: boolean[] = [];
let callsInFlight = () => 0;
const modules: Frame[] = [];
const waiting = new Set<Frame>();

export class Frame implements Work {
  readonly activation = ++activations;
  /** The iteration of each open loop, by depth. */
  readonly loops: number[] = [];
  scope: Scope | null = null;
  makesCalls = false;
  /** What was running when this frame began or resumed. */
  private below = running;
  private isRunning = true;
  // Most frames never have these, and a frame is made for every function call.
  declare isDone?: boolean;
  declare thrown?: { error: unknown };
  /** Where its promise was dropped. */
  declare droppedAt?: number;
  /** Of the iterator of a `for await` that was left early. */
  declare closing?: { outcome: unknown };
  /** The last function that the latest call ran. */
  declare private callee?: Frame;
  /** What an arrow function without a block returned. */
  declare private result?: unknown;
  declare private isWaiting?: boolean;

  constructor(
    /** The site it has reached. */
    public at: number,
    private readonly isAsync: boolean,
    readonly caller: Position | undefined,
  ) {
    if (running) running.callee = this;
    if (isAsync) hasRunAsync = true;
    setRunning(this);
  }

  position(): Position {
    return { frame: this, site: this.at, loops: this.loops.slice(), scope: this.scope };
  }

  /** Just before a call, once its arguments are known. */
  call<T>(site: number, scope: Scope | null, lastArgument: T): T {
    if (running !== this) this.resume(undefined);
    this.at = site;
    this.scope = scope;
    this.callee = undefined;
    if (!reached[site]) {
      reached[site] = true;
      host.reach(site);
    }
    return lastArgument;
  }

  /** After a call whose result is used but not awaited on the spot. */
  keep<T>(site: number, result: T): T {
    const work = this.callee?.isAsync && this.at === site ? this.callee : undefined;
    if (result instanceof Promise) watchPromise(result, site, work);
    // As from `things.map(async …)`. The last callback stands for them all.
    else if (work && Array.isArray(result))
      for (const item of result) if (item instanceof Promise) watchPromise(item, site, work);
    return result;
  }

  /** After a call whose result is thrown away. */
  drop<T>(site: number, result: T): T {
    // With `?.`, the call may not have been made.
    if (this.at !== site) return result;
    const { callee } = this;
    const isPromise = result instanceof Promise;
    // With no promise in sight, something like forEach took it from a callback.
    const misuse = { how: isPromise ? "dropped" : "callback" } as const;
    if (callee?.isAsync) {
      if (callee.makesCalls) missingAwait(site, misuse);
      if (callee.thrown) fail(failureOf(callee.thrown.error, site));
      callee.droppedAt = site;
    } else if (isPromise) {
      if (isLoose(result)) missingAwait(site, misuse);
      watchPromise(result, site);
    } else if (callee && isLoose(callee.result)) missingAwait(site, misuse);
    return result;
  }

  /** After a `Promise.all` or the like whose result is thrown away. */
  dropCombined<T>(site: number, result: T): T {
    return callsInFlight() > 0 ? missingAwait(site, { how: "dropped" }) : result;
  }

  give<T>(result: T): T {
    return (this.result = result);
  }

  wait<T>(site: number, value: T): T {
    if (Array.isArray(value) && value[0] instanceof Promise) {
      const isMapped = this.callee?.isAsync && this.callee.makesCalls;
      if (isMapped || isLoose(value[0])) missingAwait(site, { how: "array" });
    }
    this.at = site;
    this.isWaiting = true;
    waiting.add(this);
    return this.suspend(value);
  }

  suspend<T>(value: T): T {
    if (this.isRunning) setRunning(this.below);
    this.isRunning = false;
    this.below = undefined;
    return value;
  }

  resume<T>(value: T): T {
    if (!this.isRunning) this.below = running;
    if (this.isWaiting) waiting.delete(this);
    this.isRunning = true;
    setRunning(this);
    return value;
  }

  /** The source of a `for await`, which suspends this frame at each step. */
  iterate(source: Record<symbol, unknown> | undefined): unknown {
    const key = source?.[Symbol.asyncIterator] ? Symbol.asyncIterator : Symbol.iterator;
    const open = source?.[key];
    if (typeof open !== "function") return source;
    const iterator = open.call(source) as Record<string, (() => unknown) | undefined>;
    const site = this.at;
    const step = (name: string) => () => {
      this.resume(undefined);
      this.at = site;
      return this.wait(site, iterator[name]!());
    };
    const close = () => {
      this.closing = { outcome: step("return")() };
      return {};
    };
    return { [key]: () => ({ next: step("next"), return: iterator.return && close }) };
  }

  takeClosing(): unknown {
    const outcome = this.closing?.outcome;
    this.closing = undefined;
    return this.wait(this.at, outcome);
  }

  /** At a throw statement. */
  raise<T>(site: number, error: T): T {
    noteOrigin(error, site, true);
    return error;
  }

  /** An error is leaving a try or catch block. */
  note<T>(error: T): T {
    host.reach(this.at);
    noteOrigin(error, this.at);
    return this.resume(error);
  }

  /** An error is leaving the function. */
  fail<T>(error: T): T {
    this.thrown = { error: this.note(error) };
    if (this.droppedAt !== undefined) fail(failureOf(error, this.at));
    return error;
  }

  exit(): void {
    if (this.isWaiting) waiting.delete(this);
    if (this.isRunning) setRunning(this.below);
    this.isRunning = false;
    this.isDone = true;
    this.callee = undefined;
  }
}

function setRunning(frame: Frame | undefined): void {
  running = frame;
  if (frame) latest = frame;
}

/** What instrumented code calls to begin a frame. */
export const hooks = {
  /** A callback that a promise runs has no caller, so it stands under the frame that made it. */
  enter: (site: number, isAsync: boolean, creator?: Frame) =>
    new Frame(site, isAsync, (running ?? creator)?.position()),
  enterModule(site: number): Frame {
    const frame = new Frame(site, false, undefined);
    modules.push(frame);
    return frame;
  },
};

/** Where the policy is, or last was. */
export const here = (): Position | undefined => latest?.position();
export const currentSite = (): number => latest?.at ?? 0;

/** Where an error that no function saw must have come from. */
export function topLevelSite(): number {
  const frame = running ?? modules.findLast(({ isDone }) => !isDone) ?? latest;
  return frame?.at ?? 0;
}

/** The await of the newest function that is still waiting. */
export function stalledSite(): number {
  const [newest] = [...waiting].sort((a, b) => b.activation - a.activation);
  return newest?.at ?? currentSite();
}

export const hasRunAsyncFunction = (): boolean => hasRunAsync;

/** A console block that threw leaves frames that will never go on. */
export function forgetFrames(): void {
  running = undefined;
  modules.length = 0;
  waiting.clear();
}

export function beginTurn(countCallsInFlight: () => number): void {
  reached = [];
  callsInFlight = countCallsInFlight;
}
