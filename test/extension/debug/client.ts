import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { EtudeDebugAdapter } from "../../../extension/debug/adapter";

const MOVES = /^(continue|next|step|reverse|restart|goto$|configurationDone)/;

/** Drives an adapter as an editor does, and writes down what a user would see. */
export class Client {
  readonly unsaved: Record<string, string> = {};
  readonly cursors: any[] = [];
  readonly adapter: EtudeDebugAdapter;
  readonly #lines: string[] = [];
  readonly #responses = new Map<number, (response: any) => void>();
  #onHalt?: (event: any) => void;
  seq = 0;

  constructor(
    bridge,
    readonly project: string,
  ) {
    this.adapter = new EtudeDebugAdapter({
      bridge,
      unsaved: () => this.unsaved,
      moveCursor: (point) => this.cursors.push(point),
    });
    this.adapter.onDidSendMessage((message) => this.#take(JSON.parse(JSON.stringify(message))));
    onTestFinished(() => this.adapter.controller.close());
  }

  get trace() {
    return this.adapter.controller.run.trace;
  }

  note(text: string) {
    this.#lines.push(text);
  }

  /** Resolves to the response's body; rejects with its message. */
  async request(command: string, args: object = {}) {
    const seq = ++this.seq;
    const response = await new Promise<any>((resolve) => {
      this.#responses.set(seq, resolve);
      this.adapter.handleMessage({ seq, type: "request", command, arguments: args } as any);
    });
    if (!response.success) throw new Error(response.message);
    return response.body;
  }

  /** Everything up to `configurationDone`, with the default exception filters. */
  async launch(configuration: object) {
    const { exceptionBreakpointFilters } = await this.request("initialize");
    await this.request("launch", { project: this.project, ...configuration });
    const filters = exceptionBreakpointFilters.filter((f) => f.default).map((f) => f.filter);
    await this.request("setExceptionBreakpoints", { filters });
  }

  async breakpoints(file: string | object, ...wanted: (number | object)[]) {
    const source = typeof file === "string" ? { path: join(this.project, file) } : file;
    const asked = wanted.map((each) => (typeof each === "number" ? { line: each } : each));
    const { breakpoints } = await this.request("setBreakpoints", { source, breakpoints: asked });
    this.note(`breakpoints in ${typeof file === "string" ? file : (file as any).name}`);
    breakpoints.forEach(({ verified, line, message }, index) =>
      this.note(`  ${JSON.stringify(asked[index])}: ${verified ? `line ${line}` : message}`),
    );
  }

  /** Sends each request that moves, and notes where it stops. */
  async go(...steps: (string | [string, object])[]) {
    for (const step of steps) {
      const [command, args] = typeof step === "string" ? [step, {}] : step;
      expect(command).toMatch(MOVES);
      await this.halt(command, () => this.request(command, args));
    }
  }

  async halt(title: string, cause: () => unknown) {
    this.note(title);
    const halted = new Promise<any>((resolve) => (this.#onHalt = resolve));
    await cause();
    const { event, body } = await halted;
    if (event === "terminated") return this.note("  terminated");
    const frames = (await this.frames()).map((f) => `${f.source.name}:${f.line} ${f.name}`);
    this.note(`  stopped (${body.reason}) ${body.description} @ ${frames.join(" < ")}`);
    if (body.reason !== "exception") return;
    const { exceptionId, description } = await this.request("exceptionInfo");
    this.note(`  ${exceptionId}: ${description.split(". ")[0]}`);
  }

  frames = async () => (await this.request("stackTrace")).stackFrames;

  /** The variables under a path that starts with the beginning of a scope's name. */
  async variables([scope, ...path]: string[], frameId = 1) {
    const { scopes } = await this.request("scopes", { frameId });
    let variables = await this.#children(scopes.find(({ name }) => name.startsWith(scope)));
    for (const key of path) variables = await this.#children(variables.find((v) => v.name === key));
    return variables;
  }

  async show(path: string[], frameId = 1) {
    this.note(`${path.join(" > ")} of frame ${frameId}`);
    for (const { name, value } of await this.variables(path, frameId))
      this.note(`  ${name} = ${value}`);
  }

  async evaluate(expression: string, context = "repl", frameId = 1) {
    this.note(`${context}> ${expression}`);
    const answer = await this.request("evaluate", { expression, context, frameId }).then(
      ({ result }) => result,
      ({ message }) => `error: ${message}`,
    );
    this.note(`  ${answer}`);
    return answer;
  }

  /** Changes a file as an unsaved buffer. */
  edit(file: string, from: string, to: string) {
    const path = join(this.project, file);
    const text = this.unsaved[path] ?? readFileSync(path, "utf8");
    expect(text).toContain(from);
    this.unsaved[path] = text.replace(from, to);
    this.note(`edit ${file}: ${JSON.stringify(from)} to ${JSON.stringify(to)}`);
  }

  /** A missing golden fails. UPDATE_GOLDENS=1 rewrites them. */
  matchGolden(name: string) {
    const path = join(import.meta.dirname, "goldens", `${name}.txt`);
    const text = `${this.#lines.join("\n")}\n`;
    if (process.env.UPDATE_GOLDENS) writeFileSync(path, text);
    expect(text).toBe(readFileSync(path, "utf8").replaceAll("\r\n", "\n"));
  }

  async #children({ variablesReference }) {
    return (await this.request("variables", { variablesReference })).variables;
  }

  #take({ type, event, body, ...rest }: any) {
    if (type === "response") this.#responses.get(rest.request_seq)!({ body, ...rest });
    else if (event === "stopped" || event === "terminated") this.#onHalt?.({ event, body });
    else if (event === "breakpoint")
      this.note(`  a breakpoint is now on line ${body.breakpoint.line}`);
    else if (event === "output") {
      const place = body.source ? ` ${body.source.name}:${body.line}` : "";
      // What depends on the physics is checked elsewhere.
      const text = body.output
        .trimEnd()
        .replace(/^(\w+) after [\d.]+ s(: [^.]+\.ts:\d+)?.*/s, "$1 after … s$2")
        .replace(/^(✓ (move|locate)\w*):.*/, "$1")
        .replace(/moveTo\(.*?\)/g, "moveTo(…)");
      this.note(`  [${body.category}${place}] ${text}`);
    }
  }
}
