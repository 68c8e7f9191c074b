import { unescape as unescapeUri } from "node:querystring";
import { isObject } from "../json-value.ts";

/** A JSON Schema from a stranger: any keyword may hold anything. */
export type Schema = Readonly<Record<string, unknown>>;

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function propertiesOf(schema: Schema): Schema {
  return isObject(schema.properties) ? schema.properties : {};
}

/** What a reference within the same document points at. Nothing is ever fetched. */
export function follow(root: unknown, ref: string): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  let target = root;
  for (const step of ref.split("/").slice(1)) {
    const key = unescapeUri(step).replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof target !== "object" || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as Schema)[key];
  }
  return target;
}
