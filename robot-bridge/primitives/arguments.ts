import { z } from "zod";
import { EtudeError } from "../protocol/errors";
import { plural, suggest } from "../protocol/text";
import type { Primitive } from "./define";

type Issue = z.core.$ZodIssue;

/** Of a union's branches, the one that the value came closest to. */
function likeliest(issue: Issue): Issue {
  if (issue.code !== "invalid_union" || issue.errors.length === 0) return issue;
  const depth = ([first]: Issue[]): number =>
    first!.path.length + (first!.code === "invalid_type" ? 0 : 0.5);
  const branch = issue.errors.reduce((best, next) => (depth(next) > depth(best) ? next : best));
  const inner = likeliest(branch[0]!);
  return { ...inner, path: [...issue.path, ...inner.path] };
}

function show(value: unknown): string {
  const text = typeof value === "number" ? String(value) : (JSON.stringify(value) ?? "undefined");
  return text.length > 60 ? `${text.slice(0, 59)}…` : text;
}

function keysOf(schema: z.ZodType): string[] {
  if (schema instanceof z.ZodOptional) return keysOf(schema.unwrap() as z.ZodType);
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

function explain(name: string, schema: z.ZodType, argument: unknown, issue: Issue): EtudeError {
  const place =
    name +
    issue.path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
  if (issue.code === "unrecognized_keys") {
    const key = issue.keys[0]!;
    const hint = issue.path.length === 0 ? suggest(key, keysOf(schema)) : undefined;
    return new EtudeError("BAD_ARGUMENT", `${place} has no "${key}".`, {
      value: key,
      moved: false,
      hint,
    });
  }
  const value = issue.path.reduce<unknown>(
    (parent, key) => (parent as Record<PropertyKey, unknown> | undefined)?.[key],
    argument,
  );
  const notFinite = typeof value === "number" && !Number.isFinite(value);
  const reason = notFinite
    ? "expected a finite number"
    : issue.message
        .replace(/^Invalid input: |, received \w+$/g, "")
        .replace(/^./, (first) => first.toLowerCase());
  return new EtudeError("BAD_ARGUMENT", `${place} is ${show(value)}: ${reason}.`, {
    value: notFinite ? String(value) : value,
    moved: false,
    hint: notFinite
      ? "Look for a missing value or a division by zero where it is computed."
      : "See the function's signature.",
  });
}

/** A call's positional arguments by name, or BAD_ARGUMENT. */
export function parseArguments(primitive: Primitive, args: unknown[]): Record<string, unknown> {
  const parameters = Object.entries(primitive.parameters);
  if (
    args.slice(parameters.length).some((extra) => extra !== undefined) &&
    primitive.kind !== "maths"
  ) {
    throw new EtudeError(
      "BAD_ARGUMENT",
      `${primitive.name} takes at most ${plural(parameters.length, "argument")}, not ${args.length}.`,
      { value: args, moved: false, hint: "See the function's signature." },
    );
  }
  return Object.fromEntries(
    parameters.map(([name, schema], index) => {
      const parsed = schema.safeParse(args[index]);
      if (parsed.success) return [name, parsed.data];
      throw explain(name, schema, args[index], likeliest(parsed.error.issues[0]!));
    }),
  );
}
