import type { CallReply, CallRequest } from "../policy/runtime";
import { PRIMITIVES } from "../primitives";
import { parseArguments } from "../primitives/arguments";
import { CallContext } from "../primitives/context";
import { EtudeError, isCallError, type ErrorInfo } from "../protocol/errors";
import type { CallStart } from "../protocol/trace";
import type { Journal } from "./journal";
import { Scheduler, type Until } from "./scheduler";
import type { Stage } from "./stage";

const BY_NAME = new Map(PRIMITIVES.map((primitive) => [primitive.name, primitive]));

const noWaiting: Until = () => Promise.reject(new Error("Maths takes no time."));

/** Anything else that a primitive throws is a fault, which the policy must not be able to catch. */
function callErrorOf(error: unknown): ErrorInfo {
  if (error instanceof EtudeError && isCallError(error.code)) return error.info;
  throw error;
}

/** Carries out a policy's calls on the scheduler, and enters each in the journal. */
export class Calls {
  /** How many traced calls have been made. */
  count = 0;
  private readonly scheduler: Scheduler;
  private readonly running = new Map<number, CallContext>();
  private replies: CallReply[] = [];
  private fault: { error: unknown } | undefined;
  private failedMove: number | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly journal: Journal,
  ) {
    this.scheduler = new Scheduler(async () => {
      await stage.target.advance();
      await journal.sample();
    });
  }

  get hasReplies(): boolean {
    return this.replies.length > 0;
  }

  /** Each runs, in turn, until it ends or needs time to pass. */
  async start(requests: CallRequest[]): Promise<void> {
    for (const request of requests) {
      if (BY_NAME.get(request.name)!.kind === "maths") await this.calculate(request);
      else {
        const index = this.count++;
        await this.scheduler.start(index, (until) =>
          this.carryOut(request, index, until).catch(
            (error: unknown) => void (this.fault ??= { error }),
          ),
        );
      }
      if (this.fault) throw this.fault.error;
    }
    await this.stopOtherArms();
  }

  async tick(): Promise<void> {
    await this.scheduler.tick();
    await this.stopOtherArms();
  }

  /** The replies that are ready, or only the one to a given request. */
  takeReplies(id?: number): CallReply[] {
    const taken = this.replies.filter((reply) => id === undefined || reply.id === id);
    this.replies = this.replies.filter((reply) => !taken.includes(reply));
    return taken;
  }

  /** Ends the calls under way with an error, and gives the index of the first. */
  async interrupt(
    error: EtudeError,
    which: (context: CallContext) => boolean = () => true,
  ): Promise<number | undefined> {
    const indexes = [...this.running]
      .filter(([, context]) => which(context))
      .map(([index]) => index);
    for (const index of indexes) await this.scheduler.interrupt(index, error);
    return indexes[0];
  }

  private async stopOtherArms(): Promise<void> {
    if (this.failedMove !== undefined) {
      const hint = "See that call's error.";
      const stop = new EtudeError(
        "CANCELLED",
        `Stopped because another arm's move failed (step ${this.failedMove}).`,
        { hint },
      );
      await this.interrupt(stop, (context) => context.movesArm);
      this.failedMove = undefined;
    }
    if (this.fault) throw this.fault.error;
  }

  private async calculate({ id, name, args }: CallRequest): Promise<void> {
    const primitive = BY_NAME.get(name)!;
    try {
      const context = new CallContext(this.stage.world, noWaiting);
      this.replies.push({
        id,
        result: await primitive.run(parseArguments(primitive, args), context),
      });
    } catch (error) {
      const info = callErrorOf(error);
      this.replies.push({ id, error: { ...info, message: `${name}: ${info.message}` } });
    }
  }

  private async carryOut(
    { id, name, args, stack }: CallRequest,
    index: number,
    until: Until,
  ): Promise<void> {
    const { target, world } = this.stage;
    const primitive = BY_NAME.get(name)!;
    const start: CallStart = { index, call: name, args, stack, startSeconds: target.timeSeconds };
    const context = new CallContext(world, until);
    const startedMs = performance.now();
    this.journal.callStarted(start);
    this.running.set(index, context);

    let outcome: { result: unknown } | { error: ErrorInfo };
    try {
      outcome = { result: await primitive.run(parseArguments(primitive, args), context) };
    } catch (error) {
      const { file, line, column } = stack[0];
      const moved = context.movesArm ? target.timeSeconds > start.startSeconds : undefined;
      outcome = { error: { moved, ...callErrorOf(error), file, line, column, step: index } };
      if (context.movesArm) this.failedMove ??= index;
    } finally {
      this.running.delete(index);
      context.release();
    }

    const contacts = target.timeSeconds > start.startSeconds ? target.truth?.robotContacts() : [];
    if (contacts?.length) context.evidence.push({ kind: "contacts", source: "truth", contacts });
    await this.journal.callEnded({
      ...start,
      ...outcome,
      status: "error" in outcome ? "error" : context.failed ? "failed" : "ok",
      summary:
        "error" in outcome ? `${outcome.error.code} · ${outcome.error.message}` : context.summary,
      endSeconds: target.timeSeconds,
      wallMs: Math.round((performance.now() - startedMs) * 100) / 100,
      evidence: context.evidence,
    });
    this.replies.push({ id, ...outcome });
  }
}
