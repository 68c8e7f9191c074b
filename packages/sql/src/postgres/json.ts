import { type Checking, fill } from "../check/checking.ts";
import { readJson } from "../check/json-paths.ts";
import type { JsonPath } from "../dialect.ts";
import { literal, operator, stringOf, text, typed } from "../nodes.ts";
import { refuse } from "../refusals.ts";
import type { Call, Expr, Operator } from "../tree.ts";

/** SQLite reads JSON out of any text, such as a span's input. */
export const asJson = (value: Expr): Expr =>
  value.type === "text" || value.type === "extracted" ? { kind: "cast", value, to: "jsonb" } : value;

export function jsonAt(json: Expr, path: JsonPath, as: "json" | "extracted"): Expr {
  const keys = path.map((key) => `"${String(key).replace(/["\\]/g, "\\$&")}"`);
  return operator(as === "json" ? "#>" : "#>>", asJson(json), text(`{${keys.join(",")}}`));
}

/** The keys in `'{a,b}'` or `ARRAY['a', 'b']`, if all are known. */
function keysOf(expr: Expr | undefined): string[] | undefined {
  if (expr?.kind === "cast") return keysOf(expr.value);
  if (expr?.kind === "list") {
    const keys = expr.args.flatMap((arg) => stringOf(arg) ?? []);
    return keys.length === expr.args.length ? keys : undefined;
  }
  const inside = /^\{([^\\{}]*)\}$/.exec(stringOf(expr) ?? "")?.[1];
  const keys = inside?.split(",").map((key) => key.trim().replace(/^"(.*)"$/, "$1"));
  return keys?.some((key) => key.includes('"')) ? undefined : keys;
}

const hasDot = (keys: readonly string[] | undefined): keys is string[] =>
  keys?.some((key) => key.includes(".")) ?? false;

function hasKeys(json: Expr, keys: readonly string[], joiner: "AND" | "OR", checking: Checking): Expr {
  const tests = keys.map((key) => operator("IS NOT", readJson(json, [key], "json", checking), literal("NULL")));
  return typed(operator(joiner, ...tests), "boolean");
}

/** Applies the rule for dotted keys to the operators that only PostgreSQL has. */
export function withDottedKeys(node: Operator, checking: Checking): Expr | undefined {
  const { op } = node;
  const [json, operand] = node.args;
  if (!json?.dotted || node.quantifier) return undefined;
  const written = stringOf(operand?.kind === "cast" ? operand.value : operand) ?? "";
  const dottedKey = /"([\w-]+(?:\.[\w-]+)+)"\s*:/.exec(written)?.[1];
  if (op === "@>" && dottedKey) {
    refuse(
      `Attributes are nested, so @> would never find the key ${dottedKey}.`,
      `Write attributes ->> '${dottedKey}' = ….`,
    );
  }
  const keys = op === "?" ? [written] : keysOf(operand);
  if (!hasDot(keys)) return undefined;
  if (op === "#>" || op === "#>>") return readJson(json, keys, op === "#>" ? "json" : "extracted", checking);
  return op.startsWith("?") ? hasKeys(json, keys, op === "?&" ? "AND" : "OR", checking) : undefined;
}

/** The same for their function forms. */
export function callWithDottedKeys({ name, args }: Call, checking: Checking): Expr | undefined {
  const [json, ...rest] = args;
  const keys = keysOf({ kind: "list", form: "ARRAY", args: rest });
  if (!json?.dotted || !hasDot(keys)) return undefined;
  if (name === "jsonb_exists") return hasKeys(json, keys, "OR", checking);
  if (!name.includes("_extract_path")) return undefined;
  return readJson(json, keys, name.endsWith("_text") ? "extracted" : "json", checking);
}

/** `->>` gives a number as text, in which 9 is more than 10. This is the number, or NULL for other text. */
export const numberIn = (value: Expr, checking: Checking): Expr =>
  fill(checking, "CASE WHEN $1 ~ '^-?(0|[1-9][0-9]{0,99})([.][0-9]{1,99})?$' THEN $1::numeric END", value);

/** min or max of values from JSON: by size if all are numbers, else as text. */
export function extremeByValue(node: Call, value: Expr, checking: Checking): Expr {
  const number = numberIn(value, checking);
  const over = (name: string, arg: Expr): Expr => ({ ...node, name, args: [arg] });
  const parts = [over("count", number), over("count", value), over(node.name, number), node];
  return typed(fill(checking, "CASE WHEN $1 = $2 THEN $3::text ELSE $4 END", ...parts), "extracted");
}

/** greatest or least of values from JSON: by size if any is a number, else as text. */
export function pickByValue(node: Call, checking: Checking): Expr {
  const numbers = { ...node, args: node.args.map((arg) => numberIn(arg, checking)) };
  return typed(fill(checking, "coalesce($1::text, $2)", numbers, node), "extracted");
}

/** Two values from JSON, by size if both are numbers. */
export function compareByValue(node: Operator, checking: Checking): Expr {
  const numbers = { ...node, args: node.args.map((arg) => numberIn(arg, checking)) };
  return fill(checking, "coalesce($1, $2)", numbers, node);
}
