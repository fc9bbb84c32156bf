// Copies a policy's values without running any of its code, and without copying much.
export interface Bounds {
  /** How many more values may be copied. It counts down. */
  values: number;
  depth: number;
  items: number;
  characters: number;
  /** Keeps undefined, NaN and infinities, for a copy that is not bound for plain JSON. */
  isExact?: boolean;
}

/** Even looking at one of these would run the policy's traps. */
export const proxies = new WeakSet<object>();

const { getOwnPropertyDescriptor, getPrototypeOf, keys, prototype: plain } = Object;
const { isArray } = Array;
// Several times faster than a descriptor, and every call copies its locals.
const getterOf = (plain as { __lookupGetter__(key: PropertyKey): unknown }).__lookupGetter__;

function copyItems(list: ArrayLike<unknown>, bounds: Bounds, path: object[]): unknown[] {
  const { length } = list;
  const end = length < bounds.items ? length : bounds.items;
  const copy: unknown[] = [];
  let index = 0;
  for (; index < end && bounds.values > 0; index++) {
    const item = getterOf.call(list, index) ? "[getter]" : list[index];
    if (typeof item === "number" && item - item === 0) {
      bounds.values--;
      copy[index] = item;
    } else copy[index] = snapshot(item, bounds, path);
  }
  if (index < length) copy.push(`… ${length - index} more`);
  return copy;
}

function copyFields(value: object, bounds: Bounds, path: object[]): unknown {
  const names = keys(value);
  const copy = Object.create(null) as Record<string, unknown>;
  let count = 0;
  for (; count < names.length && count < bounds.items && bounds.values > 0; count++) {
    const name = names[count]!;
    const item = getterOf.call(value, name) ? "[getter]" : (value as typeof copy)[name];
    const key = name.length > bounds.characters ? name.slice(0, bounds.characters) : name;
    if (typeof item === "number" && item - item === 0) {
      bounds.values--;
      copy[key] = item;
    } else copy[key] = snapshot(item, bounds, path);
  }
  if (count < names.length) copy["…"] = `${names.length - count} more`;
  return copy;
}

function copyCollection(items: Iterable<unknown>, size: number, bounds: Bounds, path: object[]) {
  const copy: unknown[] = [];
  for (const item of items) {
    if (copy.length >= bounds.items || bounds.values <= 0) break;
    copy.push(snapshot(item, bounds, path));
  }
  return copy.length < size ? [...copy, `… ${size - copy.length} more`] : copy;
}

function copyObject(value: object, bounds: Bounds, path: object[]): unknown {
  if (proxies.has(value)) return "[proxy]";
  if (path.includes(value)) return "[circular]";
  const isList = isArray(value);
  const isPlain = isList || getPrototypeOf(value) === plain;
  if (!isPlain) {
    if (value instanceof Promise) return "[promise]";
    if (value instanceof RegExp) return RegExp.prototype.toString.call(value);
    if (value instanceof Date) return Date.prototype.toJSON.call(value);
    if (value instanceof Error) {
      const own = (key: string) => getOwnPropertyDescriptor(value, key)?.value as unknown;
      return snapshot(`${own("code") ?? value.name}: ${own("message") ?? ""}`, bounds);
    }
  }
  if (path.length >= bounds.depth) return isList ? "[…]" : "{…}";
  path.push(value);
  const copy = isList
    ? copyItems(value, bounds, path)
    : isPlain
      ? copyFields(value, bounds, path)
      : copyInstance(value, bounds, path);
  path.pop();
  return copy;
}

function copyInstance(value: object, bounds: Bounds, path: object[]): unknown {
  if (value instanceof Map)
    return copyCollection(Map.prototype.entries.call(value), value.size, bounds, path);
  if (value instanceof Set)
    return copyCollection(Set.prototype.values.call(value), value.size, bounds, path);
  return ArrayBuffer.isView(value) && "length" in value
    ? copyItems(value as Uint8Array, bounds, path)
    : copyFields(value, bounds, path);
}

/** Plain JSON. What JSON cannot hold becomes a string, such as "NaN" or "[circular]". */
export function snapshot(value: unknown, bounds: Bounds, path: object[] = []): unknown {
  bounds.values--;
  switch (typeof value) {
    case "number":
      return value - value === 0 || bounds.isExact ? value : String(value);
    case "undefined":
      return bounds.isExact ? value : "undefined";
    case "boolean":
      return value;
    case "string":
      return value.length > bounds.characters ? `${value.slice(0, bounds.characters)}…` : value;
    case "object":
      return value === null ? null : copyObject(value, bounds, path);
    case "function":
      return "[function]";
    case "bigint":
      return snapshot(`${value}n`, bounds);
    default:
      return String(value);
  }
}

const BARE = /^(undefined|NaN|-?Infinity|-?\d+n|\[[a-z…]+\]|\{…\}|(… )?\d+ more)$/;

function print(copy: unknown): string {
  if (typeof copy === "string") return BARE.test(copy) ? copy : JSON.stringify(copy);
  if (typeof copy !== "object" || copy === null) return String(copy);
  if (Array.isArray(copy)) return `[${copy.map(print).join(", ")}]`;
  const entries = Object.entries(copy).map(([key, item]) => `${key}: ${print(item)}`);
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
}

/** One line, as console.log shows a value. */
export function describe(value: unknown): string {
  if (typeof value === "string") return value;
  const copy = snapshot(value, { values: 400, depth: 6, items: 100, characters: 1000 });
  return typeof copy === "string" ? copy : print(copy);
}
