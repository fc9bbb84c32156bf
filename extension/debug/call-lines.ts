import { parse } from "@babel/parser";
import { primitives } from "./primitives";

/** As much of a syntax node as is read here. */
interface Node {
  type: string;
  loc: { start: { line: number }; end: { line: number } };
  name?: string;
  id?: Node;
  key?: Node;
  callee?: Node;
  property?: Node;
  object?: Node;
  imported?: Node;
  local?: Node;
  arguments?: Node[];
}

interface Call {
  line: number;
  /** What is called, and the functions passed to it by name. */
  names: string[];
  /** The functions written among its arguments. */
  callbacks: Body[];
  awaited: boolean;
}

/** A function, or a file's top level. */
interface Body {
  name?: string;
  firstLine: number;
  lastLine: number;
  calls: Call[];
}

const isFunction = ({ type }: Node) =>
  /^(\w*Function(Expression|Declaration)|\w+Method)$/.test(type);
const isNode = (value: unknown): value is Node => typeof (value as Node)?.type === "string";

/** Outer bodies come before those inside them. A file that does not parse has none. */
function bodiesOf(text: string): Body[] {
  const top: Body = { firstLine: 1, lastLine: Infinity, calls: [] };
  const bodies = [top];
  const aliases = new Map<string | undefined, string | undefined>();
  const calls = new Map<Node, Call>();

  function visit(node: Node, parent: Node, body: Body): void {
    if (node.type === "ImportSpecifier") aliases.set(node.local!.name, node.imported!.name);
    if (isFunction(node)) {
      const name = (node.id ?? node.key ?? parent.id ?? parent.key)?.name;
      body = { name, firstLine: node.loc.start.line, lastLine: node.loc.end.line, calls: [] };
      bodies.push(body);
      calls.get(parent)?.callbacks.push(body);
    } else if (node.type.endsWith("CallExpression")) {
      const callee = node.callee!.property ?? node.callee!;
      const call: Call = {
        line: callee.loc.start.line,
        names: [callee, ...node.arguments!].flatMap(({ name }) => aliases.get(name) ?? name ?? []),
        callbacks: [],
        awaited: parent.type === "AwaitExpression" && node.callee!.object?.name !== "Promise",
      };
      calls.set(node, call);
      body.calls.push(call);
    }
    for (const child of Object.values(node).flat()) if (isNode(child)) visit(child, node, body);
  }

  let program: Node;
  try {
    const options = { sourceType: "module", errorRecovery: true, attachComment: false } as const;
    program = parse(text, { ...options, plugins: ["typescript"] }).program as Node;
  } catch {
    return [];
  }
  visit(program, program, top);
  return bodies;
}

/**
 * Finds the lines of a program that lead to a robot call: those that call a primitive or a helper
 * that does, and those that await some other function, which has nothing else to wait for.
 * Helpers are matched by name.
 */
export class CallLines {
  readonly #bodies: Map<string, Body[]>;
  readonly #names = new Set(primitives().flatMap((p) => (p.kind === "maths" ? [] : p.name)));
  readonly #acting = new Set<Body>();

  /** `texts` holds each file of the program by its path. */
  constructor(texts: Map<string, string>) {
    this.#bodies = new Map([...texts].map(([file, text]) => [file, bodiesOf(text)]));
    const bodies = [...this.#bodies.values()].flat();
    for (let before = -1; before < this.#acting.size;) {
      before = this.#acting.size;
      for (const body of bodies.filter(({ calls }) => calls.some(this.#acts))) {
        this.#acting.add(body);
        if (body.name) this.#names.add(body.name);
      }
    }
  }

  /** The first such line from `line` on, within the same function. */
  from(file: string, line: number): number | undefined {
    const bodies = this.#bodies.get(file);
    if (!bodies?.length) return line;
    const linesOf = ({ calls }: Body) => calls.filter(this.#acts).map((call) => call.line);
    if (bodies.some((body) => linesOf(body).includes(line))) return line;
    const owner = bodies.findLast(
      ({ firstLine, lastLine }) => firstLine < lastLine && firstLine <= line && line <= lastLine,
    );
    const later = linesOf(owner ?? bodies[0]!).filter((other) => other > line);
    return later.length > 0 ? Math.min(...later) : undefined;
  }

  readonly #acts = ({ names, callbacks, awaited }: Call): boolean =>
    awaited ||
    names.some((name) => this.#names.has(name)) ||
    callbacks.some((body) => this.#acting.has(body));
}
