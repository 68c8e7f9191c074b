import type { Attributes } from "../span.ts";
import { isRawJSON, parsedIfJson, storableText, storableValue } from "./storable.ts";

export type Nested = Record<string, unknown>;

const MOST_SEGMENTS = 32;

/** OpenInference sends these as JSON text, and queries written for Phoenix expect them parsed. */
const JSON_TEXT_KEY = /^(?:metadata|tool\.parameters|llm\.prompt_template\.variables)$|\.document\.metadata$/;

/** An object made by nesting, as against one that the sender gave as a value. With no inherited keys, `__proto__` is a key like any other. */
class Branch {
  [key: string]: unknown;
}
Object.setPrototypeOf(Branch.prototype, null);
Reflect.deleteProperty(Branch.prototype, "constructor");

/**
 * Turns dotted keys into nested objects, and runs of `list.0.x`, `list.1.x` into arrays.
 * Of `a` and `a.b`, the shorter key takes the place and the longer stays whole at the top.
 */
export function nest(attributes: Attributes): Nested {
  const keys = Object.keys(attributes);
  return (
    nestInOrder(attributes, keys) ??
    (nestInOrder(
      attributes,
      keys.sort((a, b) => a.length - b.length),
    ) as Nested)
  );
}

/** Gives up when a key's place is taken by longer keys, which cannot happen when the shorter come first. */
function nestInOrder(attributes: Attributes, keys: readonly string[]): Nested | undefined {
  const root = new Branch();
  let hasIndex = false;
  for (const sent of keys) {
    const key = storableText(sent);
    const stored = storableValue(attributes[sent]);
    const value = JSON_TEXT_KEY.test(key) ? parsedIfJson(stored) : stored;
    const path = key.split(".");
    const last = path.pop() as string;
    const parent = path.length < MOST_SEGMENTS && last !== "" && !path.includes("") ? branchAt(root, path) : undefined;
    if (parent === undefined) root[key] = value;
    else if (parent[last] instanceof Branch) return undefined;
    else parent[last] = value;
    hasIndex ||= path.includes("0");
  }
  return hasIndex ? listsWithin(root) : root;
}

function branchAt(root: Branch, path: readonly string[]): Branch | undefined {
  let branch = root;
  for (const segment of path) {
    if (branch[segment] === undefined) branch[segment] = new Branch();
    const next = branch[segment];
    if (!(next instanceof Branch)) return undefined;
    branch = next;
  }
  return branch;
}

/** A run with a gap stays an object, since an array would renumber it. */
function listsWithin(branch: Branch): Branch {
  for (const key in branch) {
    const child = branch[key];
    if (!(child instanceof Branch)) continue;
    const isList =
      child[0] !== undefined &&
      Object.keys(child).every((name, at) => name === String(at) && child[name] instanceof Branch);
    branch[key] = isList ? Object.values(child).map((item) => listsWithin(item as Branch)) : listsWithin(child);
  }
  return branch;
}

export function isObject(value: unknown): value is Nested {
  return typeof value === "object" && value !== null && !isRawJSON(value);
}

export type Reader = (nested: unknown) => unknown;

/** Reads a dotted key from nested attributes, whether it was nested or stayed whole. */
export function reader(key: string): Reader {
  const path = key.split(".");
  return (nested) => {
    let value = nested;
    for (const segment of path) {
      if (typeof value !== "object" || value === null) {
        value = undefined;
        break;
      }
      value = (value as Nested)[segment];
    }
    return value ?? (nested as Nested | null | undefined)?.[key] ?? undefined;
  };
}
