import type { JsonPath } from "../dialect.ts";
import { call, stringOf } from "../nodes.ts";
import type { Expr, Operator } from "../tree.ts";
import { type Checking, repeat, spend } from "./checking.ts";

const pathStep = /\.(?:"([^"\\]*)"|([^."[]+))|\[(?:(\d+)|#(-\d+))\]/gy;

/** The steps of a path such as `$.a."b.c"[0]`. */
export function parseJsonPath(path: string): JsonPath | undefined {
  const steps = [...path.slice(1).matchAll(pathStep)];
  if (steps.reduce((length, [step]) => length + step.length, 1) !== path.length) return undefined;
  return steps.map(([, quoted, plain, index, fromEnd]) => quoted ?? plain ?? Number(index ?? fromEnd));
}

/** Among attributes, such a key stands for several steps or for a place in an array. */
export const isPathLike = (key: string | number): boolean => typeof key === "string" && /[.[]|^\d+$/.test(key);

/**
 * Where a dotted key may be stored, the likeliest first. Beside a value at `a`, the key `a.b.c` cannot nest under it,
 * and is kept as `"a.b.c"` or as `"a.b": {"c": …}`.
 */
function placesOf(keys: JsonPath, checking: Checking): JsonPath[] {
  const parts = keys.flatMap(
    (key): JsonPath => (typeof key === "string" ? key.replace(/\[(\d+)\]/g, ".$1").split(".") : [key]),
  );
  spend(checking, parts.length ** 2);
  const joined = (from: number, to: number): JsonPath[] => {
    const run = parts.slice(from, to);
    return run.every((part) => typeof part === "string") ? [parts.toSpliced(from, to - from, run.join("."))] : [];
  };
  const starts = [...parts.keys()].slice(0, -1);
  const places = [parts, ...starts.flatMap((at) => [...joined(at, parts.length), ...joined(at, at + 2)]), keys];
  const indexed = (path: JsonPath): JsonPath =>
    path.map((part) => (/^\d{1,9}$/.test(String(part)) ? Number(part) : part));
  const all = checking.dialect.keysIndexArrays
    ? places
    : [...places.map(indexed), [...indexed(parts.slice(0, -1)), ...parts.slice(-1)], parts];
  return [...new Map(all.map((path) => [JSON.stringify(path), path])).values()];
}

/** The value at a path, in which a dotted key is itself a path if the JSON holds attributes. */
export function readJson(json: Expr, keys: JsonPath, as: "json" | "extracted", checking: Checking): Expr {
  const isDotted = json.dotted && keys.some(isPathLike);
  const places = isDotted ? placesOf(keys, checking) : [keys];
  const reads = places.map((path) => repeat(checking, checking.dialect.jsonAt(json, path, as)));
  const [only] = reads;
  return {
    ...(only && reads.length === 1 ? only : call("coalesce", ...reads)),
    type: as,
    dotted: json.dotted,
  };
}

/** `->` and `->>`, which take a key, a dotted key or a `$` path on both engines. */
export function checkArrow(node: Operator, checking: Checking): Expr {
  const [json, key] = node.args;
  const as = node.op === "->" ? "json" : "extracted";
  const written = stringOf(key) ?? "";
  const isPath = /^\$($|[.[])/.test(written);
  const keys = isPath ? parseJsonPath(written) : json?.dotted && isPathLike(written) ? [written] : undefined;
  if (json && keys) return readJson(json, keys, as, checking);
  return { ...checking.dialect.operator(node, checking), type: as, dotted: json?.dotted };
}
