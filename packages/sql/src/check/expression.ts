import { mapOperands, operator, selectOf, typed } from "../nodes.ts";
import { excerpt, refuse } from "../refusals.ts";
import type { Call, Case, Expr, Item, Operator, Subquery, ValueType } from "../tree.ts";
import { checkCall, isAggregate, requireFunction } from "./calls.ts";
import { type Checking, spend } from "./checking.ts";
import { checkComparison, comparable, isComparison } from "./comparisons.ts";
import { checkArrow } from "./json-paths.ts";
import { comparedParam, paramValue } from "./params.ts";
import { checkQuery } from "./query.ts";
import { findColumn, findSource, resolveColumn, type Scope } from "./scope.ts";
import { alternativeTimes } from "./times.ts";
import { carried, isNumber, literalType, sharedType } from "./types.ts";

/** The expression with every name resolved, every function allowed, and the schema's rules applied. */
export function checkExpr(expr: Expr, scope: Scope): Expr {
  const { checking } = scope;
  const { dialect } = checking;
  const inner = (operand: Expr): Expr => checkExpr(operand, scope);
  switch (expr.kind) {
    case "literal":
      return typed(expr, literalType(expr.text));
    case "string":
      return typed(expr, "text");
    case "param":
      return paramValue(expr.index, checking);
    case "column":
      return resolveColumn(expr, scope);
    case "operator":
      return checkOperator(withOperands(expr, scope), checking);
    case "call":
      return checkCall(withArguments(expr, scope), checking);
    case "case":
      return checkCase(mapOperands(expr, inner), checking);
    case "cast":
      return dialect.cast(mapOperands(expr, inner), checking);
    case "collate":
      return collate(inner(expr.value), expr.collation, checking);
    case "list":
      return mapOperands(expr, inner);
    case "subscript": {
      const node = mapOperands(expr, inner);
      if (node.value.type !== "json" || node.slice || !node.lower) return node;
      return checkArrow({ kind: "operator", op: "->", args: [node.value, node.lower] }, checking);
    }
    case "subquery":
      return checkSubquery(expr, scope);
  }
}

export function collate(value: Expr, collation: string, { dialect }: Checking): Expr {
  if (!dialect.collations.has(collation)) {
    refuse(
      `The collation ${excerpt(collation)} is not available on ${dialect.engine} here.`,
      `Use one of ${[...dialect.collations].map((name) => `"${name}"`).join(", ")}, or compare lower(x).`,
    );
  }
  return { kind: "collate", value, collation, type: value.type };
}

function withOperands(node: Operator, scope: Scope): Operator {
  const [first, ...rest] = node.args;
  // Elsewhere PostgreSQL must see that two expressions are the same, which it cannot if each has its own parameter.
  if (!first || !scope.condition || node.quantifier || !isComparison(node.op)) {
    return mapOperands(node, (operand) => checkExpr(operand, scope));
  }
  const left = checkExpr(first, scope);
  const compared = (operand: Expr): Expr =>
    operand.kind === "param" ? comparedParam(operand.index, left, scope.checking) : checkExpr(operand, scope);
  const others = rest.map((operand) => (operand.kind === "list" ? mapOperands(operand, compared) : compared(operand)));
  return { ...node, args: [left, ...others] };
}

function operatorType({ op, args }: Operator): ValueType | undefined {
  if (/^(AND|OR|NOT)$|LIKE|GLOB/.test(op)) return "boolean";
  if (op === "||") return args.some(({ type }) => type === "text") ? "text" : undefined;
  if (/^[-+*/%]$/.test(op) && args.every(({ type }) => type === "integer")) return "integer";
  return args.every(isNumber) ? "real" : undefined;
}

function checkOperator(node: Operator, checking: Checking): Expr {
  if (node.op === "->" || node.op === "->>") return checkArrow(node, checking);
  if (isComparison(node.op)) return checkComparison(node, checking);
  const type = operatorType(node);
  const folded = node.quantifier ? node : operator(node.op, ...node.args);
  const checked = folded.kind === "operator" ? checking.dialect.operator({ ...folded, type }, checking) : folded;
  // Dividing by a constant is how numbers are put in buckets, but a ratio of two counts is seldom meant to be whole.
  if (node.op === "/" && checked.type === "integer" && node.args[1]?.kind !== "literal") {
    checking.notes.add("/ on two integers drops the remainder. For a ratio, write 1.0 * a / b.");
  }
  return checked;
}

const rowFunctions = new Set(["to_json", "to_jsonb", "row_to_json", "json_agg", "jsonb_agg"]);

/** A table's alias as a value. It is rebuilt from the visible columns, since the stored row may hold others. */
function wholeRow(name: string, scope: Scope): Expr | undefined {
  const source = findSource(scope, name);
  if (!source) return undefined;
  spend(scope.checking, source.fields.length);
  const fields = source.fields.filter((field) => !field.unavailable);
  const items = fields.map((field): Item => ({ kind: "item", expr: field.use(), alias: field.name.slice(0, 63) }));
  const alias = scope.checking.aliases("_row");
  const from = { kind: "derived", query: selectOf({ items }), alias } as const;
  const query = selectOf({ items: [{ kind: "item", expr: { kind: "column", name: alias } }], from });
  return { kind: "subquery", form: "", query };
}

function withArguments(node: Call, scope: Scope): Call {
  const { dialect } = scope.checking;
  // Checked first, since in datediff(day, a, b) the fault is the function and not a column named day.
  requireFunction(node.name, dialect);
  const inside = isAggregate(node) ? { ...scope, perRow: true } : scope;
  const takesRow = dialect.hasRowValues && rowFunctions.has(node.name);
  return mapOperands(node, (operand) => {
    const mayBeRow = takesRow && operand.kind === "column" && operand.table === undefined;
    const found = mayBeRow ? (findColumn(operand.name, inside) ?? wholeRow(operand.name, inside)) : undefined;
    return found ?? checkExpr(operand, inside);
  });
}

function checkCase(node: Case, checking: Checking): Expr {
  const compared = node.base && comparable([node.base, ...node.tests], checking);
  const mixesNumbers = node.results.some(isNumber) && node.results.some(({ type }) => type === "extracted");
  const results = mixesNumbers ? comparable(node.results, checking) : alternativeTimes(node.results, checking);
  return {
    kind: "case",
    base: compared?.[0],
    tests: compared?.slice(1) ?? node.tests,
    results,
    ...sharedType(results),
  };
}

function checkSubquery({ form, query: written }: Subquery, scope: Scope): Expr {
  const { query, outputs } = checkQuery(written, { checking: scope.checking, ctes: scope.ctes, parent: scope });
  if (form === "EXISTS") return { kind: "subquery", form, query, type: "boolean" };
  for (const output of outputs) output.require();
  const only = form === "" && outputs.length === 1 ? outputs[0] : undefined;
  return {
    kind: "subquery",
    form,
    query,
    ...(only && carried(only)),
    types: outputs.map(({ type }) => type),
  };
}
