import type { Expr } from "../tree.ts";
import type { Scope } from "./scope.ts";

const plainComparisons = new Set(["=", "<", "<=", ">", ">=", "BETWEEN", "IN"]);

const plainTypes: ReadonlySet<string | undefined> = new Set(["integer", "real", "text", "time"]);

/**
 * A fenced table hides its indexes from the statement's conditions. Comparing a stored column with a constant, or with
 * an outer query's column of its type, raises no error on any row, so such a condition is copied inside the fence.
 */
export function shareSafeFilters(where: Expr, scope: Scope): void {
  if (where.kind !== "operator" || where.quantifier) return;
  if (where.op === "AND") for (const condition of where.args) shareSafeFilters(condition, scope);
  if (!plainComparisons.has(where.op)) return;
  const sourceOf = (expr: Expr): Scope["sources"][number] | undefined =>
    expr.kind === "column" ? scope.sources.find(({ alias }) => alias === expr.table) : undefined;
  const at = where.args.findIndex(sourceOf);
  const column = where.args[at];
  const read = column && sourceOf(column)?.read;
  if (!read || column.kind !== "column" || !plainTypes.has(column.type)) return;
  if (read.table.columns.find(({ name }) => name === column.name)?.expression !== undefined) return;
  const isFixed = (expr: Expr): boolean => {
    if (expr.kind === "list") return expr.args.every(isFixed);
    if (expr.kind === "cast") return expr.value.kind === "string" && expr.type === column.type;
    if (expr.kind === "column")
      return !sourceOf(expr) && expr.type === column.type && isStored(expr.table, scope.parent);
    return expr.kind === "literal" || expr.kind === "string" || expr.kind === "param";
  };
  if (!where.args.every((arg, index) => index === at || isFixed(arg))) return;
  read.filters.push({ ...where, args: where.args.with(at, { ...column, table: "t" }) });
}

/** A subquery's column may be an expression that can fail, which the engine would move along with the condition. */
function isStored(alias: string | undefined, scope: Scope | undefined): boolean {
  if (!scope) return false;
  return scope.sources.some((source) => source.alias === alias && source.read) || isStored(alias, scope.parent);
}
