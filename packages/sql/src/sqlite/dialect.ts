import { type Checking, fill, repeat } from "../check/checking.ts";
import { isPathLike, parseJsonPath, readJson } from "../check/json-paths.ts";
import { storedTime, toTime } from "../check/times.ts";
import { isNumber, isNumberText, isTime } from "../check/types.ts";
import type { DialectFacts, JsonPath } from "../dialect.ts";
import { call, literal, numberOf, operator, stringOf, text, typed } from "../nodes.ts";
import { dropParentJoins } from "../parent-joins.ts";
import { byName, excerpt, refuse } from "../refusals.ts";
import type { Call, Cast, Expr, Operator, SortKey, ValueType } from "../tree.ts";
import { countBucketsByIndex } from "./bucket-counts.ts";
import { differenceHint, missingFunctions, patternHint, percentileHint, shiftHint } from "./hints.ts";
import { readHeavyColumnsLast } from "./late-columns.ts";
import { read, reread } from "./read.ts";
import { asTime, checkTimeCall, timeBucket, timeFunctions } from "./times.ts";

const arithmetic = new Set(["+", "-", "*", "/", "%"]);

const numericFunctions = new Set(["sum", "avg", "total", "abs", "round", "floor", "ceil", "ceiling", "trunc", "mod"]);

const boolean = (value: boolean): Expr => typed(literal(value ? "1" : "0"), "boolean");

const booleanWords = new Map([
  ["true", true],
  ["false", false],
]);

function isTimeText(value: Expr): boolean {
  const written = stringOf(value) ?? "";
  return isTime(value) || value.type === "interval" || (written.includes("-") && storedTime(written) !== undefined);
}

/** `->` gives text, in which 9 is more than 10. */
const plainValue = (json: Expr): Expr => typed(operator("->>", json, text("$")), "extracted");

function refuseTimeAsNumber(what: string): never {
  refuse(
    `${what} would read a time as the number of its year or hour, because SQLite keeps times as text.`,
    `${differenceHint} ${shiftHint}`,
  );
}

function pathText(path: JsonPath): Expr {
  const step = (key: string | number): string => {
    if (typeof key === "number") return key < 0 ? `[#${key}]` : `[${key}]`;
    return /^\w+$/.test(key) ? `.${key}` : `.${JSON.stringify(key)}`;
  };
  return text(`$${path.map(step).join("")}`);
}

/** `json_extract(attributes, 'llm.model_name')` and its kin take dotted keys as the operators do. */
function withDottedPath(node: Call, checking: Checking): Expr {
  const [json, path] = node.args;
  const written = stringOf(path);
  if (!json?.dotted || written === undefined || node.args.length !== 2) return node;
  const keys = written.startsWith("$") ? parseJsonPath(written) : [written];
  if (!keys || (written.startsWith("$") && !keys.some(isPathLike))) return node;
  if (node.name === "json_extract") return readJson(json, keys, "extracted", checking);
  return { ...node, args: [readJson(json, keys, "json", checking)] };
}

function checkCall(node: Call, checking: Checking): Expr {
  const { name, args } = node;
  const [first] = args;
  if (node.withinGroup) refuse(`SQLite has no ${name}(…) WITHIN GROUP.`, percentileHint);
  if (timeFunctions.has(name)) return checkTimeCall(node);
  if (numericFunctions.has(name) && args.some(isTimeText)) refuseTimeAsNumber(`${name}()`);
  if (/^(min|max|median|percentile.*)$/.test(name) && first?.type === "json" && first.kind !== "column") {
    return checkCall(
      { ...node, args: args.with(0, plainValue(first)), type: node.type === "json" ? "extracted" : node.type },
      checking,
    );
  }
  if (args.some(({ decimal }) => decimal) && /^(sum|abs|nullif|coalesce)$/.test(name))
    return { ...node, decimal: true };
  if (name === "sum" && (first?.type === "integer" || first?.type === "boolean")) return typed(node, "integer");
  if (["json_extract", "json_type", "json_array_length", "json_each", "json_tree"].includes(name))
    return withDottedPath(node, checking);
  if ((name === "substr" || name === "substring") && first && isTime(first) && numberOf(args[1]) === 1) {
    const length = numberOf(args[2]) ?? 0;
    if (length === 10) return typed(node, "date");
    if (length === 16 || length === 19 || length > 20) return typed(node, "timeText");
  }
  const digits = numberOf(args[1]) ?? 0;
  if (name === "round" && first && digits < 0 && digits > -19) {
    // SQLite takes a negative number of digits as 0.
    const unit = 10 ** -Math.trunc(digits);
    return typed(fill(checking, `round($1 / ${unit}.0) * ${unit}`, first), "real");
  }
  return node;
}

const castTypes = byName<ValueType>({
  "integer int bigint smallint tinyint int2 int4 int8": "integer",
  "real float double float4 float8 numeric decimal": "real",
  "text varchar char character nvarchar clob": "text",
  blob: "blob",
});

/** SQLite takes any word as a type, and reads those it does not know, DATE among them, as a number. */
function checkCast(node: Cast, checking: Checking): Expr {
  const { value, size } = node;
  const to = node.to.replace(/ (precision|varying|with(out)? time zone)$/, "");
  if (to === "date") return checkTimeCall({ ...call("date", value), type: "date" });
  if (to === "timestamp" || to === "timestamptz" || to === "datetime") return toTime(value, checking);
  if (to === "json" || to === "jsonb") return { ...call("json", value), type: "json", dotted: value.dotted };
  if (to === "boolean" || to === "bool") {
    const truth = "CASE lower($1) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE CAST($1 AS numeric) <> 0 END";
    return typed(fill(checking, truth, value), "boolean");
  }
  const type = castTypes.get(to);
  if (!type) {
    refuse(
      `SQLite has no type ${excerpt(node.to.toUpperCase())}.`,
      "Cast to INTEGER, REAL, NUMERIC, TEXT, BLOB, BOOLEAN, DATE, TIMESTAMP or JSON.",
    );
  }
  if (isTimeText(value) && (type === "integer" || type === "real")) refuseTimeAsNumber(`A cast to ${to.toUpperCase()}`);
  if (size?.length === 2) return typed(call("round", value, literal(String(size[1]))), "real");
  const decimal = to === "numeric" || to === "decimal";
  return { kind: "cast", value, to, decimal, type: type === "text" && isTime(value) ? "timeText" : type };
}

/** `->>` gives a number as a number, and text elsewhere, so `= '200'` has to match both. */
function matchExtracted(node: Operator): Expr {
  const [a, b] = node.args;
  const [value, other] = b?.type === "extracted" ? [b, a] : [a, b];
  if (value?.type !== "extracted" || !other) return node;
  const options = other.kind === "list" ? other.args : [other];
  const twins = options.flatMap((option) => {
    const written = stringOf(option) ?? "";
    const truth = booleanWords.get(written);
    if (truth !== undefined) return [boolean(truth)];
    return /^-?[\d.]+$/.test(written) && String(Number(written)) === written ? [literal(written)] : [];
  });
  if (twins.length === 0) return node;
  const op = node.op === "=" || node.op === "IN" ? "IN" : "NOT IN";
  return typed(operator(op, value, { kind: "list", form: "", args: [...options, ...twins] }), "boolean");
}

function checkOperator(node: Operator): Expr {
  const { op, args } = node;
  const [left, right] = args;
  if (/REGEXP|MATCH/.test(op)) refuse(`SQLite has no ${op} here.`, patternHint);
  if (arithmetic.has(op)) {
    if (args.some(isTimeText) && (right || op === "-")) refuseTimeAsNumber(`The operator ${op}`);
    if (!right && op === "+") return typed(node, left?.type);
    // A cast to NUMERIC is written to avoid integer division, but SQLite keeps a whole NUMERIC an integer.
    const exact = (arg: Expr): Expr => (op === "/" && arg.decimal ? { kind: "cast", value: arg, to: "real" } : arg);
    return { ...node, args: args.map(exact), type: node.type ?? "real", decimal: args.some(({ decimal }) => decimal) };
  }
  const pattern = stringOf(right);
  if (/LIKE|GLOB/.test(op) && left?.type === "time" && pattern !== undefined) {
    const stored = pattern.replace(/(?<=[\d%_*?])T(?=[\d%_*?])/, " ").replace(/Z$/, op.endsWith("LIKE") ? "%" : "*");
    return { ...node, args: args.with(1, text(stored)) };
  }
  return ["=", "<>", "IN", "NOT IN"].includes(op) ? matchExtracted(node) : node;
}

/** SQLite compares values of different types without complaint, and finds all text greater than any number. */
function comparable(values: readonly Expr[]): readonly Expr[] {
  const hasNumber = values.some(isNumber);
  const hasExtracted = values.some((value) => value.type === "extracted");
  const hasTimeStart = values.some(
    (value) => value.kind === "call" && value.name.startsWith("substr") && value.args[0]?.type === "time",
  );
  const hasBoolean = values.some((value) => value.type === "boolean");
  if (hasNumber && values.some(({ type }) => type === "interval")) {
    refuse("SQLite gives this part of a time as text, which is greater than every number.", differenceHint);
  }
  return values.map((value) => {
    // The cast gives a number the affinity that makes a quoted number in JSON compare by size.
    const needsCast = value.type === "digits" ? hasNumber : hasExtracted && isNumber(value);
    if (needsCast) return { kind: "cast", value, to: "numeric", type: "real" };
    const written = stringOf(value);
    if (written === undefined) return value;
    if (hasTimeStart) return text(written.replace(/(?<=^\d{4}-\d\d-\d\d)T/, " "));
    const truth = booleanWords.get(written.toLowerCase());
    if (hasBoolean && truth !== undefined) return boolean(truth);
    return hasNumber && isNumberText(written) ? typed(literal(written), "real") : value;
  });
}

const orderKeys = (key: SortKey, value: Expr | undefined, checking: Checking): SortKey[] => [
  value?.type === "json" ? { ...key, expr: plainValue(repeat(checking, value)) } : key,
];

export const sqlite: DialectFacts = {
  name: "sqlite",
  engine: "SQLite",
  read,
  reread,
  alwaysRecursive: true,
  sharedColumnsFirst: false,
  strictGrouping: false,
  rewrites: [dropParentJoins, readHeavyColumnsLast, countBucketsByIndex],
  hasRowValues: false,
  missingFunctions: byName(missingFunctions),
  fromUnixTime: "datetime(n, 'unixepoch')",
  toUnixTime: "unixepoch(start_time, 'subsec')",
  boolean,
  timeLiteral: text,
  asTime,
  timeWords: /^now$/i,
  timeBucket,
  jsonAt: (json, path, as) => operator(as === "json" ? "->" : "->>", json, pathText(path)),
  keysIndexArrays: false,
  call: checkCall,
  cast: checkCast,
  operator: checkOperator,
  comparable,
  orderKeys,
  collations: new Set(["binary", "nocase", "rtrim"]),
};
