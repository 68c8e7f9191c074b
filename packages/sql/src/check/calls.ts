import { didYouMean } from "@spangate/core";
import type { DialectFacts } from "../dialect.ts";
import { aggregates, functions, type Returns, rowShapes } from "../functions.ts";
import { numberOf } from "../nodes.ts";
import { excerpt, refuse } from "../refusals.ts";
import type { Call, Expr, SortKey, Window } from "../tree.ts";
import type { Checking } from "./checking.ts";
import { comparable } from "./comparisons.ts";
import { checkTimeBucket } from "./time-bucket.ts";
import { alternativeTimes } from "./times.ts";
import { isNumber, isTime, sharedType } from "./types.ts";

/** With two arguments or more, min and max pick among them. */
export const isAggregate = (expr: Expr): boolean =>
  expr.kind === "call" &&
  !expr.over &&
  aggregates.has(expr.name) &&
  !(expr.args.length > 1 && (expr.name === "min" || expr.name === "max"));

export const isSummary = (expr: Expr): boolean => isAggregate(expr) || (expr.kind === "call" && Boolean(expr.over));

export function refuseFunction(name: string, offered: Iterable<string>, dialect: DialectFacts): never {
  refuse(
    `The function ${excerpt(name)} is not available on ${dialect.engine} here.`,
    dialect.missingFunctions.get(name) ??
      `${didYouMean(name, offered)}Only functions of text, numbers, times and JSON, aggregates and windows are allowed.`,
  );
}

export function requireFunction(name: string, dialect: DialectFacts): Returns {
  const returns = functions[dialect.name].get(name);
  if (returns) return returns;
  const shape = dialect.hasRowValues ? rowShapes[dialect.name].get(name) : undefined;
  if (!shape) refuseFunction(name, functions[dialect.name].keys(), dialect);
  const [type, ...others] = Object.values(shape);
  return type && others.length === 0 ? type : "unknown";
}

function checkPercentile({ name, args, withinGroup }: Call, checking: Checking): void {
  const usage = "Write percentile(latency_ms, 95), with the rank from 0 to 100, or median(latency_ms).";
  const [value, rank] = args;
  if (!value || withinGroup || args.length !== (name === "median" ? 1 : 2)) {
    refuse(`${name} takes ${name === "median" ? "one value" : "a value and a rank"}.`, usage);
  }
  if (isTime(value)) refuse(`${name} takes numbers, not times.`, "Sort by the time, and pick a row with OFFSET.");
  if (numberOf(value) !== undefined && rank?.kind === "column") refuse("percentile takes the value first.", usage);
  const percent = numberOf(rank) ?? 50;
  if (percent < 0 || percent > 100) refuse(`The rank ${percent} is outside 0 to 100.`, usage);
  if (percent > 0 && percent < 1) {
    const meant = Number((percent * 100).toPrecision(12));
    checking.notes.add(
      `percentile's rank runs from 0 to 100, so ${percent} is near the minimum. For p${meant} write ${meant}.`,
    );
  }
}

/** The positions of the arguments that may become the result. */
function alternativesOf({ name, args }: Call, returns: Returns): number[] {
  const all = [...args.keys()];
  if (name === "iif" || name === "if") return all.filter((at) => at % 2 === 1 || (at > 0 && at === args.length - 1));
  if (name === "lag" || name === "lead") return all.filter((at) => at !== 1);
  return returns === "shared" ? all : returns === "first" ? all.slice(0, 1) : [];
}

const ordered = (keys: readonly SortKey[], mayAddKeys: boolean, checking: Checking): SortKey[] =>
  keys.flatMap((key) =>
    checking.dialect.orderKeys(key, mayAddKeys ? { ...key.expr, neverNull: false } : undefined, checking),
  );

export function orderWindow(window: Window, checking: Checking): Window {
  const { frame, orderBy } = window;
  const distances = frame?.unit === "RANGE" ? frame.bounds.flatMap(({ offset }) => offset ?? []) : [];
  if (distances.some(isNumber) && orderBy.some(({ expr }) => isTime(expr))) {
    refuse(
      "RANGE cannot measure a time by a plain number.",
      `For a range in seconds, write ORDER BY ${checking.dialect.toUnixTime}.`,
    );
  }
  // A RANGE with a distance takes one key.
  return { ...window, orderBy: ordered(orderBy, distances.length === 0, checking) };
}

/** The functions that give a part of their first argument, or all of it. */
const readsJson = /^jsonb?($|_extract|_array_elements|_path_query)/;

/** Takes a call whose operands are checked. */
export function checkCall(node: Call, checking: Checking): Expr {
  const { name } = node;
  const returns = requireFunction(name, checking.dialect);
  if (name === "time_bucket") return checkTimeBucket(node, checking);
  if (name === "percentile" || name === "median") checkPercentile(node, checking);
  const compares = node.args.length > 1 && ["nullif", "min", "max", "greatest", "least"].includes(name);
  const args = [...(compares && node.args.some(isTime) ? comparable(node.args, checking) : node.args)];
  const positions = alternativesOf(node, returns);
  const alternatives = alternativeTimes(
    positions.flatMap((at) => args[at] ?? []),
    checking,
  );
  for (const [index, at] of positions.entries()) args[at] = alternatives[index] as Expr;
  const isFixed = returns !== "first" && returns !== "shared" && returns !== "unknown";
  const dotted = readsJson.test(name) && args[0]?.dotted;
  const known = alternatives.length > 0 ? sharedType(alternatives) : { type: isFixed ? returns : undefined, dotted };
  const orderBy = node.orderBy && ordered(node.orderBy, !node.distinct && !node.withinGroup, checking);
  const over = typeof node.over === "object" ? orderWindow(node.over, checking) : node.over;
  return checking.dialect.call({ ...node, args, orderBy, over, ...known }, checking);
}
