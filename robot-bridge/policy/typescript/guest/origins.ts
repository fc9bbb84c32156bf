import type { ErrorInfo } from "../../../protocol/errors";
import type { Failure } from "./boundary";
import { describe } from "./snapshot";

type Details = Pick<ErrorInfo, "hint" | "value" | "moved" | "candidates">;

/** What a failed call throws. */
export const EtudeError = class extends Error {
  declare code: ErrorInfo["code"];
  declare hint?: string;

  constructor(code: ErrorInfo["code"], message: string, details: Details = {}) {
    super(message);
    const { hint, value, moved = false, candidates } = details;
    Object.assign(this, { code, hint, value, moved, candidates });
  }
};
Object.defineProperty(EtudeError, "name", { value: "EtudeError" });
EtudeError.prototype.name = "EtudeError";

const sites = new WeakMap<object, number>();
const infos = new WeakMap<object, ErrorInfo>();
let primitive: { value: unknown; site: number } | undefined;

const isObject = (value: unknown): value is object => Object(value) === value;

function originOf(error: unknown): number | undefined {
  if (isObject(error)) return sites.get(error);
  return primitive && Object.is(primitive.value, error) ? primitive.site : undefined;
}

/** Remembers where an error was first seen. A thrown string has no identity, so `isNew` resets. */
export function noteOrigin(error: unknown, site: number, isNew = false): void {
  if (isObject(error)) {
    if (!sites.has(error)) sites.set(error, site);
  } else if (isNew || originOf(error) === undefined) primitive = { value: error, site };
}

export function errorOfCall(info: ErrorInfo, site: number): Error {
  const error = new EtudeError(info.code, info.message, info);
  infos.set(error, info);
  sites.set(error, site);
  return error;
}

export function failureOf(error: unknown, fallbackSite: number): Failure {
  const site = originOf(error) ?? fallbackSite;
  if (error instanceof EtudeError) {
    const { code, message, hint } = error;
    const info = { ...(infos.get(error) ?? { code, hint }), message: String(message) };
    return { site, kind: "info", info };
  }
  return error instanceof Error
    ? { site, kind: "thrown", name: String(error.name), message: String(error.message) }
    : { site, kind: "thrown", message: describe(error) };
}
