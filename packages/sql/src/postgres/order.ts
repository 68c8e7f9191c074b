import type { Checking } from "../check/checking.ts";
import type { Expr, SortKey } from "../tree.ts";
import { numberIn } from "./json.ts";

/**
 * PostgreSQL puts NULL above every value, so the top five by cost would be five spans that have none. A value that is
 * never null keeps the default, which is the order of its indexes.
 */
export function orderKeys(key: SortKey, value: Expr | undefined, checking: Checking): SortKey[] {
  const nulls = key.nulls ?? (key.descending && !value?.neverNull ? "LAST" : undefined);
  const exprs = value?.type === "extracted" ? [numberIn(value, checking), key.expr] : [key.expr];
  return exprs.map((expr) => ({ expr, descending: key.descending, nulls }));
}
