import { dirname, join } from "node:path";
import { seededRandom } from "../../math/random";
import { EtudeError, isCallError, type ErrorCode, type ErrorInfo } from "../../protocol/errors";
import { SourceLocation, type Program, type SourceFile } from "../../protocol/program";
import { CANCELLED, STACK_OVERFLOW } from "../failures";
import { OutputAllowance } from "../output";
import type { CallReply, CallRequest, ConsoleSession, PolicyLog } from "../runtime";
import type { PolicySession, SessionOptions, Turn } from "../runtime";
import { EXPRESSION_KEY } from "./compile";
import { currentLimits, Dump, outOfMemory, timeout } from "./failures";
import type { Host } from "./host";
import type { Hosts } from "./hosts";
import type { FromPython, Job, ToPython } from "./messages";

/** The process times itself, but not its loading of libraries, and it can be made to stop timing. */
const BACKSTOP_FACTOR = 6;
const OWN_CODES = ["SYNTAX_ERROR", "BAD_IMPORT", "EXCEPTION"];

type TurnMessage = Extract<FromPython, { type: "turn" }>;

export function jobOf({ source, modules }: Program, seed = 0): Job {
  const { root, entry, files, api, author } = source;
  const folders = author ? [] : [...new Set([dirname(join(root, entry)), root])];
  return { root, entry, files, api, modules, folders, seed, limits: currentLimits() };
}

/** One Python process: a policy's run, or a console's blocks. */
export class Session implements PolicySession, ConsoleSession {
  isOver = false;
  private lease?: { host: Host; program: Program };
  private pending?: { resolve(turn: Turn): void; reject(error: unknown): void };
  private backstop?: NodeJS.Timeout;
  private onLocals?: (locals: Record<string, unknown>) => void;
  /** What ended it between two turns. */
  private ending: Turn | { fault: unknown } | undefined;
  /** Where the policy was last heard from. */
  private place: SourceLocation = { file: "", line: 1, column: 1 };
  private output = new OutputAllowance();
  private readonly dump = new Dump();
  private readonly files: SourceFile[] = [];
  private readonly unanswered = new Set<number>();
  /** The errors that calls were answered with, to tell them from ones that the policy made. */
  private readonly codesSeen = new Set<string>();

  constructor(
    private readonly program: Program | undefined,
    private readonly options: SessionOptions,
    private readonly hosts: Hosts,
    private readonly onEnd: (session: Session) => void,
  ) {}

  start(): Promise<Turn> {
    return this.begin(this.program!, { type: "policy", ...this.jobOf(this.program!, "policy") });
  }

  evaluate(block: Program, locals: Record<string, unknown>): Promise<Turn> {
    this.output = new OutputAllowance();
    const isExpression = EXPRESSION_KEY in block.modules;
    return this.begin(block, {
      type: "block",
      ...this.jobOf(block, "console"),
      locals,
      isExpression,
    });
  }

  resume(replies: CallReply[]): Promise<Turn> {
    for (const reply of replies) {
      this.unanswered.delete(reply.id);
      if ("error" in reply) this.codesSeen.add(reply.error.code);
    }
    return this.exchange((host) => host.send({ type: "resume", replies }));
  }

  checkWatches(arms: Record<string, unknown>): Promise<Turn> {
    return this.exchange((host) => host.send({ type: "checkWatches", arms }));
  }

  readLocals(call: number, frame: number, names: string[]): Promise<Record<string, unknown>> {
    return new Promise<Record<string, unknown>>((resolve) => {
      if (!this.lease) return resolve({});
      this.onLocals = resolve;
      this.startBackstop();
      this.lease.host.send({ type: "readLocals", call, frame, names });
    }).finally(() => clearTimeout(this.backstop));
  }

  close(): void {
    if (this.isOver) return;
    const isWaiting = !this.pending;
    if (isWaiting) this.lease?.host.send({ type: "close" });
    this.end(this.failed(CANCELLED), isWaiting);
  }

  private jobOf(program: Program, use: string): Job {
    // Not the run's own seed, which would tell the policy which scene it is in.
    return jobOf(program, Math.floor(seededRandom(use, this.options.seed)() * 2 ** 32));
  }

  private async begin(program: Program, job: ToPython): Promise<Turn> {
    this.place = { file: program.source.entry, line: 1, column: 1 };
    this.files.push(...program.source.files);
    if (program.error) return this.failed(program.error);
    if (this.lease || this.isOver) return this.exchange((host) => host.send(job));
    const host = await this.hosts.take(program);
    if (this.isOver) this.hosts.keep(program, host);
    else this.lease = { host, program };
    const listener = {
      message: (message: FromPython) => this.guarded(() => this.receive(message)),
      output: (text: string) =>
        this.guarded(() => this.dump.takes(text) || this.log({ level: "log", text })),
      exit: (code: number) => {
        const place = this.dump.place({ root: program.source.root, files: this.files });
        this.end(this.failed({ ...this.dump.explain(code), ...place }), false);
      },
    };
    return this.exchange(() => host.begin(listener, job));
  }

  private exchange(send: (host: Host) => void): Promise<Turn> {
    return new Promise((resolve, reject) => {
      this.pending = { resolve, reject };
      if (!this.lease) return this.settle(this.ending ?? this.failed(CANCELLED));
      this.startBackstop();
      send(this.lease.host);
    });
  }

  /** Its timer also keeps Node alive until the answer comes. */
  private startBackstop(): void {
    const milliseconds = Math.max(currentLimits().computeSeconds, 5) * BACKSTOP_FACTOR * 1000;
    const giveUp = () => this.end(this.failed(timeout()), false);
    this.backstop = setTimeout(giveUp, Math.min(milliseconds, 2 ** 31 - 1));
  }

  private guarded(work: () => unknown): void {
    try {
      work();
    } catch (fault) {
      this.end({ fault }, false);
    }
  }

  private receive(message: FromPython): void {
    if (message.type === "log") this.log(message);
    else if (message.type === "place") this.place = SourceLocation.parse(message);
    else if (message.type === "locals") this.onLocals?.(message.locals);
    else if (message.type === "fault")
      throw new EtudeError("FAULT", `The Python runner failed: ${message.message}`);
    else if (message.type === "turn") {
      const turn = this.pending && this.turnOf(message);
      const isLast = !message.staysOpen && /finished|failed/.test(message.state);
      if (!turn) {
        const text = "The policy disturbed its process's line to the bridge.";
        this.end(this.failed({ code: "EXCEPTION", message: text }), false);
      } else if (isLast) this.finish(turn);
      else this.settle(turn);
    }
  }

  /** Once what it wrote to its other pipe has been read. The exit that follows is no news. */
  private finish(turn: Turn): void {
    this.ending = turn;
    setImmediate(() => setImmediate(() => this.end(turn, true)));
  }

  /** Nothing if it breaks the rules that the bridge relies on. */
  private turnOf({
    state,
    cancels,
    watches,
    block,
    error,
    ...rest
  }: TurnMessage): Turn | undefined {
    if (state === "finished") return { state, calls: [], block };
    if (state === "failed") return error && this.failed(this.explain(error));
    const calls: CallRequest[] = [];
    for (const { stack, ...call } of rest.calls) {
      if (!this.options.api.some(({ name }) => name === call.name)) return undefined;
      const outermost = {
        ...this.place,
        name: "(top level)",
        activation: 0,
        loops: [],
        locals: {},
      };
      const [top = outermost, ...callers] = stack;
      this.place = { file: top.file, line: top.line, column: top.column };
      this.unanswered.add(call.id);
      calls.push({ ...call, stack: [top, ...callers] });
    }
    if (this.unanswered.size === 0 || (state === "immediate" && calls.length === 0)) return;
    return { state, calls, cancels, watches };
  }

  private explain(error: NonNullable<TurnMessage["error"]>): ErrorInfo {
    const { code, message, file = this.place.file, line = this.place.line, column = 1 } = error;
    const place = { file, line, column };
    if (code === "OUT_OF_MEMORY") return { ...outOfMemory(), ...place };
    if (code === "STACK_OVERFLOW") return { ...STACK_OVERFLOW, ...place };
    // A policy that makes its own EtudeError must not pass for a fault of the machinery.
    return isCallError(code as ErrorCode) || OWN_CODES.includes(code) || this.codesSeen.has(code)
      ? { ...error, code: code as ErrorCode }
      : { code: "EXCEPTION", message: `${code}: ${message}`, ...place };
  }

  private log(log: Pick<PolicyLog, "level" | "text"> & Partial<PolicyLog>): void {
    const { level, text, file = this.place.file, line = this.place.line } = log;
    if (log.file !== undefined) this.place = { file, line, column: 1 };
    if (!this.output.isSpent) this.options.onLog(this.output.admit({ level, text, file, line }));
  }

  private failed(info: ErrorInfo): Turn {
    return { state: "failed", calls: [], error: { ...this.place, ...info } };
  }

  private settle(outcome: Turn | { fault: unknown }): void {
    const { pending } = this;
    this.pending = undefined;
    clearTimeout(this.backstop);
    if ("fault" in outcome) pending?.reject(outcome.fault);
    else pending?.resolve(outcome);
  }

  /** `isClean` if the process ends by itself, and leaves nothing half-said on its line. */
  private end(ending: Turn | { fault: unknown }, isClean: boolean): void {
    if (this.isOver) return;
    const { lease } = this;
    const hasFinished = this.ending !== undefined;
    this.isOver = true;
    this.lease = undefined;
    this.ending ??= ending;
    lease?.host.letGo();
    if (lease) this.hosts.giveBack(lease.program, lease.host, isClean || hasFinished);
    this.onLocals?.({});
    this.onEnd(this);
    this.settle(this.ending);
  }
}
