// Copies a policy's values without running any of its code, and without copying much.
export interface Bounds {
  /** How many more values may be copied. It counts down. */
  values: number;
  depth: number;
  items: number;
  characters: number;
}

/** Even looking at one of these would run the policy's traps. */
export const proxies = new WeakSet<object>();

const { getOwnPropertyDescriptor, keys } = Object;

function copyEntries(value: object, bounds: Bounds, path: object[]): unknown {
  const read = (key: string | number) => {
    const property = getOwnPropertyDescriptor(value, key);
    return property?.get ? "[getter]" : snapshot(property?.value, bounds, path);
  };
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    const length = value.length as number;
    const items: unknown[] = [];
    while (items.length < length && items.length < bounds.items && bounds.values > 0)
      items.push(read(items.length));
    if (items.length < length) items.push(`… ${length - items.length} more`);
    return items;
  }
  const names = keys(value);
  const copy: Record<string, unknown> = { __proto__: null };
  let count = 0;
  for (; count < names.length && count < bounds.items && bounds.values > 0; count++)
    copy[names[count]!.slice(0, bounds.characters)] = read(names[count]!);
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
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  if (!isPlain) {
    if (value instanceof Promise) return "[promise]";
    if (value instanceof RegExp) return RegExp.prototype.toString.call(value);
    if (value instanceof Date) return Date.prototype.toJSON.call(value);
    if (value instanceof Error) {
      const own = (key: string) => getOwnPropertyDescriptor(value, key)?.value as unknown;
      return snapshot(`${own("code") ?? value.name}: ${own("message") ?? ""}`, bounds);
    }
  }
  if (path.length >= bounds.depth) return Array.isArray(value) ? "[…]" : "{…}";
  const inner = [...path, value];
  if (!isPlain && value instanceof Map)
    return copyCollection(Map.prototype.entries.call(value), value.size, bounds, inner);
  if (!isPlain && value instanceof Set)
    return copyCollection(Set.prototype.values.call(value), value.size, bounds, inner);
  return copyEntries(value, bounds, inner);
}

/** Plain JSON. What JSON cannot hold becomes a string, such as "NaN" or "[circular]". */
export function snapshot(value: unknown, bounds: Bounds, path: object[] = []): unknown {
  bounds.values--;
  switch (typeof value) {
    case "number":
      return value - value === 0 ? value : String(value);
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
