// Taken before the program runs, so that replacing `JSON.stringify` cannot make the bridge carry something else.
export const { parse, stringify } = JSON;
const { getOwnPropertySymbols, getPrototypeOf, keys, values, prototype: objectPrototype } = Object;

/** Marks an object that stands for something outside the isolate, and holds the text that shows it. */
export const LABEL: unique symbol = Symbol("label");

/** A value that JSON cannot hold, and what stands for it. */
export interface Change {
  /** `NaN`, `a Map`… */
  readonly what: string;
  readonly shownAs: string;
  /** Whether a tool could take the stand-in for the value. */
  readonly faithful: boolean;
}

export interface Encoding {
  /** Hears of each change, with a way to ask where it is, such as `.rows[3].total`. May throw to refuse it. */
  changed(change: Change, path: () => string): void;
  /** Gives a promise's value. Without it a promise is a change like any other. */
  settle?(promise: Promise<unknown>): unknown;
  /** Gives the items of an iterator, which uses it up. Without it an iterator is a change like any other. */
  drain?(iterator: Iterable<unknown>): unknown[];
}

/** The value as JSON text, with nothing lost unless `encoding.changed` has heard of it. */
export function encode(root: unknown, encoding: Encoding): string {
  if (isFlat(root)) return stringify(root);
  const parents: unknown[] = [];
  const path: (string | number)[] = [];
  const where = (): string => path.map(step).join("");

  function change(what: string, shownAs: string, standIn: unknown, faithful = false): unknown {
    encoding.changed({ what, shownAs, faithful }, where);
    return standIn;
  }

  function child(key: string | number, value: unknown): unknown {
    path.push(key);
    const result = convert(value);
    path.pop();
    return result;
  }

  // Data that needs no change, which is nearly all, is not copied.
  function convertArray(array: unknown[]): unknown {
    if (values(array).length > array.length) {
      return change("an array with named properties", "an object", convertObject({ ...array }));
    }
    let result = array;
    for (let index = 0; index < array.length; index++) {
      const item = array[index];
      if (isFlat(item)) continue;
      const converted = child(index, item);
      if (converted === item) continue;
      if (result === array) result = Array.from(array);
      result[index] = converted;
    }
    return result;
  }

  function convertObject(object: Record<string, unknown>): unknown {
    let result = object;
    if (getOwnPropertySymbols(object).length > 0) change("a property named by a symbol", "no property", undefined);
    for (const key of keys(object)) {
      const item = object[key];
      if (isScalar(item)) continue;
      const converted = child(key, item);
      if (converted === item) continue;
      if (result === object) result = { ...object };
      result[key] = converted;
    }
    return result;
  }

  function convertInstance(value: object): unknown {
    if (LABEL in value) return change("a tool namespace", "its name", value[LABEL]);
    if (value instanceof Date && Number.isNaN(value.getTime())) return change("an invalid Date", "text", `${value}`);
    if (value instanceof Error) return convertObject(fieldsOf(value));
    if ("toJSON" in value && typeof value.toJSON === "function") return convert(value.toJSON());
    if (value instanceof Map) return change("a Map", "[key, value] entries", convertArray([...value]));
    if (value instanceof Set) return change("a Set", "an array", convertArray([...value]), true);
    if (value instanceof RegExp) return change("a RegExp", "text", `${value}`);
    if (value instanceof Promise && encoding.settle) return convert(encoding.settle(value));
    if (value instanceof Number || value instanceof String || value instanceof Boolean || value instanceof BigInt) {
      return convert(value.valueOf());
    }
    const kind = objectPrototype.toString.call(value).slice(8, -1);
    if (value instanceof ArrayBuffer) return change("an ArrayBuffer", "its bytes", [...new Uint8Array(value)]);
    if (isIterable(value)) {
      const isIterator = value instanceof Iterator;
      const items = isIterator ? encoding.drain?.(value) : [...value];
      if (items)
        return change(isIterator ? "an iterator" : `an iterable ${kind}`, "an array", convertArray(items), true);
    }
    if (keys(value).length === 0) {
      const name = (kind === "Object" && getPrototypeOf(value).constructor?.name) || kind;
      return change(`${/^[AEIOU]/.test(name) ? "an" : "a"} ${name}`, "its kind alone", `[${name}]`);
    }
    return convertObject({ ...value });
  }

  function convert(value: unknown): unknown {
    if (isScalar(value)) return value;
    if (typeof value === "object") {
      if (parents.includes(value)) return change("a cycle", '"[Circular]"', "[Circular]");
      parents.push(value);
      const prototype = getPrototypeOf(value);
      const record = value as Record<string, unknown>;
      const result =
        (prototype === objectPrototype || prototype === null) && typeof record.toJSON !== "function"
          ? convertObject(record)
          : Array.isArray(value)
            ? convertArray(value)
            : convertInstance(record);
      parents.pop();
      return result;
    }
    if (value === undefined) {
      const isProperty = typeof path.at(-1) === "string";
      return isProperty ? change("undefined", "no property", undefined, true) : change("undefined", "null", null);
    }
    if (typeof value === "bigint") {
      const small = Number.isSafeInteger(Number(value));
      return change("a BigInt", small ? "a number" : "its digits in text", small ? Number(value) : `${value}`, true);
    }
    if (typeof value === "function") return change("a function", "its name", `[Function ${value.name || "anonymous"}]`);
    return change(typeof value === "symbol" ? "a symbol" : `${value}`, "text", String(value));
  }

  return stringify(convert(root));
}

/** A value as a log line or a message shows it. */
export function show(value: unknown, changed: Encoding["changed"] = () => {}): string {
  if (typeof value === "function") return `[Function ${value.name || "anonymous"}]`;
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Error && keys(value).length === 0 && value.cause === undefined) return `${value}`;
  return encode(value, { changed });
}

function isScalar(value: unknown): boolean {
  // Only a finite number gives zero when taken from itself.
  return typeof value === "number"
    ? value - value === 0
    : typeof value === "string" || typeof value === "boolean" || value === null;
}

/** A scalar or a plain object of scalars, such as a row: most of what is ever encoded. */
function isFlat(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return isScalar(value);
  if (getPrototypeOf(value) !== objectPrototype) return false;
  for (const key in value) if (!isScalar((value as Record<string, unknown>)[key])) return false;
  return getOwnPropertySymbols(value).length === 0;
}

function isIterable(value: object): value is Iterable<unknown> {
  return Symbol.iterator in value;
}

function fieldsOf(error: Error): Record<string, unknown> {
  const { name, message, cause, errors } = error as AggregateError;
  const fields = Object.entries({ name, message, ...(error as object), cause, errors });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

function step(key: string | number): string {
  return typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${stringify(key)}]`;
}
