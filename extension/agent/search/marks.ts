import { EtudeError } from "../../../robot-bridge/protocol/errors";
import type { Snapshot } from "../versions";
import { nodesOf, spliced, treeOf, type Node } from "./syntax";

/** A `param(name, value, { min, max })`, and each place where its value is written. */
export interface Mark {
  name: string;
  value: number;
  min: number;
  max: number;
  places: { file: string; line: number; start: number; end: number }[];
}

const OPERATORS: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

const nameOf = (node: unknown): unknown => (node as Node)?.name ?? (node as Node)?.value;

/** NaN unless it is arithmetic on numbers and Math.PI. */
function constantOf(given: unknown): number {
  const node = given as Node | undefined;
  const operate = OPERATORS[node?.operator as string] ?? (() => NaN);
  switch (node?.type) {
    case "NumericLiteral":
      return node.value as number;
    case "UnaryExpression":
      return operate(0, constantOf(node.argument));
    case "BinaryExpression":
      return operate(constantOf(node.left), constantOf(node.right));
    case "MemberExpression":
      return nameOf(node.object) === "Math" && nameOf(node.property) === "PI" ? Math.PI : NaN;
    default:
      return NaN;
  }
}

/** The calls of Etude's `param`, under whatever name the file imports it. */
export function paramCalls(text: string): Node[] {
  const nodes = text.includes("param") ? [...nodesOf(treeOf(text))] : [];
  const names = nodes
    .filter(({ type, source }) => type === "ImportDeclaration" && nameOf(source) === "etude")
    .flatMap(({ specifiers }) => specifiers as Node[])
    .flatMap(({ type, imported, local }) => {
      if (type === "ImportNamespaceSpecifier") return `${nameOf(local)}.param`;
      return nameOf(imported) === "param" ? String(nameOf(local)) : [];
    });
  return nodes.filter(({ type, callee }) => {
    if (type !== "CallExpression") return false;
    return names.includes(text.slice((callee as Node).start, (callee as Node).end));
  });
}

/** What can be tuned, and a line on each call that cannot. */
export function findMarks(files: Snapshot): { marks: Mark[]; skipped: string[] } {
  const marks = new Map<string, Mark>();
  const skipped: string[] = [];
  for (const [file, text] of Object.entries(files)) {
    for (const call of paramCalls(text)) {
      const { line } = call.loc.start;
      const [label, written, range] = call.arguments as (Node | undefined)[];
      const bound = (key: string) =>
        constantOf(
          (range?.properties as Node[] | undefined)?.find((each) => nameOf(each.key) === key)
            ?.value,
        );
      const [value, min, max] = [constantOf(written), bound("min"), bound("max")];
      if (label?.type !== "StringLiteral" || ![value, min, max].every(Number.isFinite)) {
        skipped.push(`${file}:${line} is not tuned: write out its name, value, min and max.`);
        continue;
      }
      const name = label.value as string;
      const refuse = (why: string) =>
        new EtudeError("BAD_INPUT", `The parameter "${name}" ${why}.`, { file, line });
      if (min > max) throw refuse(`has a min of ${min}, above its max of ${max}`);
      if (value < min || value > max) throw refuse(`is ${value}, outside ${min} to ${max}`);
      const mark = marks.get(name) ?? { name, value, min, max, places: [] };
      const [first] = mark.places;
      if (first && (mark.value !== value || mark.min !== min || mark.max !== max))
        throw refuse(`has another value or range at ${first.file}:${first.line}`);
      mark.places.push({ file, line, start: written!.start, end: written!.end });
      marks.set(name, mark);
    }
  }
  return { marks: [...marks.values()].filter(({ min, max }) => min < max), skipped };
}

/** The files with these values, one for each mark. No other character changes. */
export function withValues(files: Snapshot, marks: Mark[], values: number[]): Snapshot {
  const splices = marks.flatMap(({ value, places }, i) =>
    values[i] === value ? [] : places.map((place) => ({ ...place, text: String(values[i]) })),
  );
  const rewrite = ([name, text]: [string, string]) => {
    const own = splices.filter(({ file }) => file === name);
    return [name, spliced(text, own)] as const;
  };
  return Object.fromEntries(Object.entries(files).map(rewrite));
}

/** The value at a share of the range, rounded to a hundredth of the range or finer. */
export function valueAt({ min, max }: Mark, share: number): number {
  const step = 10 ** Math.floor(Math.log10((max - min) / 100) + 1e-9);
  const rounded = Number((Math.round((min + share * (max - min)) / step) * step).toPrecision(12));
  return Math.min(max, Math.max(min, rounded));
}

export const shareOf = ({ value, min, max }: Mark): number => (value - min) / (max - min);
