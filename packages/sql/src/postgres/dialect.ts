import { setFlagsFromString } from "node:v8";
import { loadModule } from "libpg-query";
import { type Checking, fill } from "../check/checking.ts";
import { isComparison, isOrdering } from "../check/comparisons.ts";
import { checkUnixSeconds, storedTime } from "../check/times.ts";
import { isNumber, isTime, sharedType } from "../check/types.ts";
import type { DialectFacts } from "../dialect.ts";
import { literal, numberOf, stringOf, text, typed } from "../nodes.ts";
import { dropParentJoins } from "../parent-joins.ts";
import { byName, excerpt, refuse } from "../refusals.ts";
import type { Call, Cast, Expr, Operator, ValueType, Width } from "../tree.ts";
import { missingFunctions } from "./hints.ts";
import {
  asJson,
  callWithDottedKeys,
  compareByValue,
  extremeByValue,
  jsonAt,
  pickByValue,
  withDottedKeys,
} from "./json.ts";
import { orderKeys, sortResultByValue } from "./order.ts";
import { read, reread } from "./read.ts";

const castTypes = byName<ValueType | "other">({
  "int2 int4 int8": "integer",
  "float4 float8 numeric": "real",
  "text varchar bpchar": "text",
  bool: "boolean",
  "timestamptz timestamp": "time",
  date: "date",
  interval: "interval",
  "json jsonb": "json",
  bytea: "blob",
  "time timetz uuid jsonpath tsvector tsquery": "other",
});

const operators = byName<ValueType | "other">({
  "AND OR NOT ~~ ~~* !~~ !~~* ~* !~ !~* ^@ @> <@ && ? ?| ?& @? @@": "boolean",
  "#> #-": "json",
  "#>>": "extracted",
  "+ - * / % ^ || & | # ~ << >> |/ ||/ @": "other",
});

const cast = (value: Expr, to: string, type?: ValueType): Expr => ({ kind: "cast", value, to, type });

/** `->>` gives text here and a number on SQLite, where a test is also a number. */
function asNumber(value: Expr): Expr {
  if (value.type === "extracted") return cast(value, "numeric", "real");
  return value.type === "boolean" ? cast(value, "int4", "integer") : value;
}

const boolean = (value: boolean): Expr => typed(literal(value ? "TRUE" : "FALSE"), "boolean");

function refuseTimeAsText(): never {
  refuse(
    "On PostgreSQL a time is not text.",
    "Write date(start_time) = '2025-07-02', time_bucket('1 hour', start_time) or to_char(start_time, 'YYYY-MM').",
  );
}

function checkCast(node: Cast): Expr {
  const listed = castTypes.get(node.to);
  const type = listed === "text" && isTime(node.value) && !node.size ? "timeText" : listed;
  if (!type) {
    refuse(
      `A cast to ${excerpt(node.to)} is not allowed.`,
      "Cast to integer, bigint, numeric, double precision, text, boolean, date, timestamptz, interval, jsonb or an array of one.",
    );
  }
  // REAL is SQLite's double, and would keep six digits here. A cast to timestamp would drop a literal's offset.
  const to = node.to === "float4" ? "float8" : node.to;
  const written = type === "time" && !node.array ? stringOf(node.value) : undefined;
  const utc = written === undefined ? undefined : storedTime(written);
  const value = utc === undefined ? node.value : text(`${utc}+00`);
  return {
    ...node,
    to,
    value,
    type: node.array || type === "other" ? undefined : type,
    dotted: type === "json" && value.dotted,
  };
}

function arithmeticType({ op, args, type }: Operator): ValueType | undefined {
  if (args.every(isNumber)) return type ?? "real";
  const times = args.filter(isTime);
  const hasInterval = args.some(({ type }) => type === "interval");
  if (times.length === 1 && hasInterval) return "time";
  if (op === "-" && times.length === 2) return times.every(({ type }) => type === "date") ? "integer" : "interval";
  if (times[0]?.type === "date" && args.some(isNumber)) return "date";
  return hasInterval && args.every((arg) => arg.type === "interval" || isNumber(arg)) ? "interval" : undefined;
}

function checkOperator(node: Operator, checking: Checking): Expr {
  const { op, args } = node;
  if (isOrdering(op) && args.every(({ type }) => type === "extracted") && !node.quantifier)
    return compareByValue(node, checking);
  if (isComparison(op)) return node;
  if (op === "->" || op === "->>") return { ...node, args: args.map((arg, at) => (at === 0 ? asJson(arg) : arg)) };
  const type = operators.get(op);
  if (!type)
    refuse(
      `The operator ${excerpt(op)} is not allowed.`,
      op === "==" ? "Write =." : "Use the operators of numbers, text, arrays and jsonb.",
    );
  const rewritten = withDottedKeys(node, checking);
  if (rewritten) return rewritten;
  const [left, right] = args;
  if (op.includes("~") && left && right) {
    if (left.type === "time") refuseTimeAsText();
    return { ...node, args: [left.type === "json" ? cast(left, "text") : left, right], type: "boolean" };
  }
  if (type !== "other") return { ...node, type, dotted: type === "json" && left?.dotted };
  if (op === "||")
    return typed(node, args.every((arg) => arg.type === "text" || arg.type === "extracted") ? "text" : undefined);
  if (left?.type === "json") return typed(node, "json");
  // There is no % for doubles.
  const exact = (arg: Expr): Expr => (op === "%" && arg.type === "real" ? cast(arg, "numeric", "real") : arg);
  const numeric = { ...node, args: args.map((arg) => exact(asNumber(arg))) };
  return typed(numeric, arithmeticType(numeric));
}

function percentile(node: Call, checking: Checking): Expr {
  const [value = literal("NULL"), rank = literal("50")] = node.args;
  if (node.over || node.distinct) {
    refuse(
      `On PostgreSQL ${node.name} takes neither OVER nor DISTINCT.`,
      "Compute it with GROUP BY in a WITH, and join that to the rows.",
    );
  }
  const args = [fill(checking, "CAST($1 AS float8) / 100", rank)];
  const orderBy = [{ expr: asNumber(value) }];
  const type = value.type === "interval" ? "interval" : "real";
  return { kind: "call", name: "percentile_cont", args, orderBy, withinGroup: true, filter: node.filter, type };
}

function checkCall(node: Call, checking: Checking): Expr {
  const { name, args } = node;
  const [first, second] = args;
  if (name === "percentile" || name === "median") return percentile(node, checking);
  if (name.startsWith("percentile_") && node.orderBy) {
    return { ...node, orderBy: node.orderBy.map((key) => ({ ...key, expr: asNumber(key.expr) })) };
  }
  if (!first) return node;
  if (name === "to_timestamp") checkUnixSeconds(first);
  if (/^(greatest|least)$/.test(name) && args.every(({ type }) => type === "extracted")) {
    return pickByValue(node, checking);
  }
  if ((name === "min" || name === "max") && second) {
    refuse(`On PostgreSQL ${name} takes one argument.`, "Write greatest(a, b) or least(a, b).");
  }
  if ((name === "min" || name === "max") && first.type === "extracted") return extremeByValue(node, first, checking);
  if ((name === "min" || name === "max") && first.type === "boolean")
    return { ...node, name: name === "min" ? "bool_and" : "bool_or" };
  if (/^(min|max|sum|avg)$/.test(name) && first.type === "json") {
    refuse(`${name} takes plain values, and -> gives JSON.`, "Take the last step with ->>, as in x ->> 'key'.");
  }
  if (/^(substr|substring|left)$/.test(name) && first.type === "time") refuseTimeAsText();
  if (/^(coalesce|nullif|greatest|least)$/.test(name) && args.some(isNumber)) {
    const numbers = args.map((arg) => (arg.type === "extracted" ? asNumber(arg) : arg));
    return { ...node, args: numbers, ...sharedType(numbers) };
  }
  if (name === "date" && second)
    refuse("On PostgreSQL date takes one argument.", "Write date(now() - INTERVAL '7 days').");
  if ((name === "round" || name === "trunc") && second) {
    return { ...node, args: args.with(0, cast(first, "numeric")) };
  }
  if (/^(sum|avg|abs|round|floor|ceil|stddev.*|var.*)$/.test(name)) {
    const value = asNumber(first);
    return {
      ...node,
      args: args.with(0, value),
      type: isNumber(value) ? "real" : value.type === "interval" ? "interval" : node.type,
    };
  }
  // Stored JSON is jsonb, which the json_ functions do not take.
  if (/^json_(each|array_|object_keys|typeof|extract_path)/.test(name) && first.type === "json") {
    return callWithDottedKeys(node, checking) ?? { ...node, args: args.with(0, cast(first, "json")) };
  }
  if (name === "date_trunc" && second && isTime(second)) return typed(node, "time");
  if (name === "generate_series" && args.some(isTime)) return typed(node, "time");
  return callWithDottedKeys(node, checking) ?? node;
}

function comparable(values: readonly Expr[]): readonly Expr[] {
  const has = (type: ValueType): boolean => values.some((value) => value.type === type);
  if (has("boolean") && values.some(isNumber)) {
    return values.map((value) => ([0, 1].includes(numberOf(value) ?? -1) ? boolean(numberOf(value) === 1) : value));
  }
  if (values.some(isNumber)) return values.map(asNumber);
  if (has("boolean"))
    return values.map((value) => (value.type === "extracted" ? cast(value, "bool", "boolean") : value));
  return values;
}

function timeBucket(width: Width, time: Expr, checking: Checking): Expr {
  if ("seconds" in width) {
    const origin = new Date(width.origin * 1000).toISOString();
    return fill(checking, `date_bin('${width.seconds} seconds'::interval, $1, '${origin}'::timestamptz)`, time);
  }
  const months = `(extract(month FROM $1)::int4 - 1) / ${width.months} * ${width.months}`;
  return fill(checking, `date_trunc('year', $1) + make_interval(0, ${months})`, time);
}

export async function loadPostgres(): Promise<DialectFacts> {
  // Once the parser is hot, V8 would optimise its one huge function, which takes some 400 MB.
  for (const flag of ["--no-wasm-dynamic-tiering", "--no-wasm-tier-up"]) setFlagsFromString(flag);
  await loadModule();
  return {
    name: "postgres",
    engine: "PostgreSQL",
    read,
    reread,
    alwaysRecursive: false,
    sharedColumnsFirst: true,
    strictGrouping: true,
    rewrites: [dropParentJoins, sortResultByValue],
    hasRowValues: true,
    missingFunctions: byName(missingFunctions),
    fromUnixTime: "to_timestamp(n)",
    toUnixTime: "extract(epoch FROM start_time)",
    boolean,
    timeLiteral: (utc) => cast(text(`${utc}+00`), "timestamptz"),
    asTime: (value) => (value.type === "time" ? value : cast(value, "timestamptz", "time")),
    timeWords: /^(now|today|yesterday|tomorrow|epoch|-?infinity)$/i,
    timeBucket,
    jsonAt,
    keysIndexArrays: true,
    call: checkCall,
    cast: checkCast,
    operator: checkOperator,
    comparable,
    orderKeys,
    collations: new Set(["C", "POSIX", "default"]),
  };
}
