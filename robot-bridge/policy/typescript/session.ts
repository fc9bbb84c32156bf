import { EtudeError, type ErrorInfo } from "../../protocol/errors";
import type { Program } from "../../protocol/program";
import type { CallReply, PolicySession, SessionOptions, Turn } from "../runtime";
import { CANCELLED, TIMEOUT } from "./failures";
import { LIMITS } from "./limits";
import type { FromWorker, ToWorker } from "./messages";
import { SiteTable } from "./site-table";
import { Stopwatch } from "./stopwatch";
import type { PolicyThread } from "./thread";

const WATCH_INTERVAL_MILLISECONDS = 250;
/** The worker times itself, and knows the place better. Only a long built-in gets past that. */
const WATCHDOG_MILLISECONDS = LIMITS.computeSeconds * 1000 + 300;

export interface ThreadLender {
  take(): PolicyThread;
  /** The session is over. Its thread, if it had one, may have been terminated. */
  giveBack(session: Session, thread: PolicyThread | undefined): void;
}

export class Session implements PolicySession {
  /** What the default export returned, if `args` were given. */
  result: unknown;
  private thread?: PolicyThread;
  private pending?: {
    resolve(turn: Turn): void;
    reject(error: unknown): void;
    timer: NodeJS.Timeout;
  };
  private lastTurn?: Turn;
  private fault?: unknown;
  private isOver = false;
  private readonly unanswered = new Set<number>();

  constructor(
    private readonly program: Program,
    private readonly options: SessionOptions,
    private readonly lender: ThreadLender,
    private readonly args?: unknown[],
  ) {}

  async start(): Promise<Turn> {
    const { source, modules, error } = this.program;
    if (this.isOver) return this.failed(CANCELLED);
    if (this.thread) throw new EtudeError("FAULT", "The policy was started twice.");
    if (error) {
      this.end();
      return this.failed(error);
    }
    this.thread = this.lender.take();
    this.thread.listener = (message) => this.receive(message);
    const { api, seed } = this.options;
    const job = { entry: source.entry, modules, api, seed, args: this.args };
    return this.exchange(this.thread, { type: "start", job });
  }

  async resume(replies: CallReply[]): Promise<Turn> {
    if (this.fault) throw this.fault;
    if (this.isOver) return this.failed(CANCELLED);
    const { thread, lastTurn } = this;
    if (!thread || !lastTurn || this.pending)
      throw new EtudeError("FAULT", "The policy was resumed out of turn.");
    const isExpected =
      lastTurn.state !== "immediate" ||
      (replies.length === 1 && replies[0]?.id === lastTurn.calls.at(-1)?.id);
    if (!isExpected || !replies.every(({ id }) => this.unanswered.delete(id)))
      throw new EtudeError("FAULT", "The policy got a reply that it was not waiting for.");
    return this.exchange(thread, { type: "resume", replies });
  }

  close(): void {
    this.abort(CANCELLED);
  }

  private exchange(thread: PolicyThread, message: ToWorker): Promise<Turn> {
    return new Promise((resolve, reject) => {
      thread.send(message);
      const stopwatch = new Stopwatch();
      stopwatch.start();
      // The timer also keeps the process alive until the turn ends.
      const timer = setInterval(() => {
        if (!thread.isComputing) stopwatch.start();
        else if (stopwatch.hasPassed(WATCHDOG_MILLISECONDS)) this.abort(TIMEOUT);
      }, WATCH_INTERVAL_MILLISECONDS);
      this.pending = { resolve, reject, timer };
    });
  }

  private receive(message: FromWorker): void {
    try {
      if (message.type === "log") return this.options.onLog(message.log);
      if (message.type === "fault")
        throw new EtudeError("FAULT", `The policy's thread failed: ${message.message}`);
    } catch (error) {
      this.fault = error;
      void this.thread?.terminate();
      this.end();
      return this.takePending()?.reject(error);
    }
    const { turn, result } = message;
    this.lastTurn = turn;
    this.result = result;
    for (const { id } of turn.calls) this.unanswered.add(id);
    if (turn.state === "finished" || turn.state === "failed") this.end();
    this.takePending()?.resolve(turn);
  }

  private abort(reason: ErrorInfo): void {
    if (this.isOver) return;
    const pending = this.takePending();
    pending?.resolve(this.failed(reason));
    if (pending) void this.thread?.terminate();
    else this.thread?.send({ type: "close" });
    this.end();
  }

  private failed(info: ErrorInfo): Turn {
    const sites = new SiteTable(this.program.modules, this.program.source.entry);
    const place = sites.location(this.thread?.lastSite ?? -1);
    return { state: "failed", calls: [], error: { ...place, ...info } };
  }

  private takePending(): Session["pending"] {
    const { pending } = this;
    this.pending = undefined;
    clearInterval(pending?.timer);
    return pending;
  }

  private end(): void {
    if (this.thread) this.thread.listener = undefined;
    this.lender.giveBack(this, this.thread);
    this.thread = undefined;
    this.isOver = true;
  }
}
