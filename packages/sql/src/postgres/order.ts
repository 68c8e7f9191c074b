import type { Checking } from "../check/checking.ts";
import { tableFunctions } from "../functions.ts";
import { contains, literal, numberOf, sameTree, selectOf } from "../nodes.ts";
import type { Expr, Item, Query, SortKey } from "../tree.ts";
import { numberIn } from "./json.ts";

/** A function that gives many rows cannot stand in the CASE that finds the number. */
const mayBeNumber = (value: Expr): boolean =>
  value.type === "extracted" &&
  !contains(value, (part) => part.kind === "call" && tableFunctions.postgres.has(part.name));

/**
 * NULL sorts below every value, as on SQLite. PostgreSQL puts it above, so the top five by cost would be five spans that
 * have none. A value that is never null keeps the default, which is the order of its indexes.
 */
export function orderKeys(key: SortKey, value: Expr | undefined, checking: Checking): SortKey[] {
  const { descending } = key;
  const nulls = key.nulls ?? (value?.neverNull ? undefined : descending ? "LAST" : "FIRST");
  const exprs = value && mayBeNumber(value) ? [numberIn(value, checking), key.expr] : [key.expr];
  return exprs.map((expr) => ({ expr, descending, nulls }));
}

function itemsOf({ body }: Query): Item[] {
  if (body.kind === "compound") return body.parts.slice(0, 1).flatMap(itemsOf);
  return body.kind === "select" ? body.items.filter((item) => item.kind === "item") : [];
}

/** DISTINCT and set operations sort only by their own columns, so a number from JSON is sorted in a select around them. */
export function sortResultByValue(query: Query, checking: Checking): void {
  const { body } = query;
  if (body.kind === "select" && (!body.distinct || body.distinctOn)) return;
  const items = itemsOf(query);
  if (query.orderBy.length === 0 || !items.some(({ expr }) => expr.type === "extracted")) return;
  const positions = query.orderBy.map(
    ({ expr }) => numberOf(expr) ?? items.findIndex((item) => sameTree(item.expr, expr)) + 1,
  );
  if (positions.includes(0)) return;
  const table = checking.aliases("unsorted");
  const outer = items.map(
    ({ alias = "", expr: { type } }): Item => ({
      kind: "item",
      alias,
      expr: { kind: "column", table, name: alias, type },
    }),
  );
  query.body = selectOf({ items: outer, from: { kind: "derived", query: { body, orderBy: [] }, alias: table } }).body;
  query.orderBy = query.orderBy.flatMap((key, at) => {
    const position = positions[at] ?? 0;
    return orderKeys({ ...key, expr: literal(String(position)) }, outer[position - 1]?.expr, checking);
  });
}
