import { isSummary } from "../check/calls.ts";
import type { Checking } from "../check/checking.ts";
import { contains, literal, mapOperands, numberOf, operator, selectOf } from "../nodes.ts";
import type { Column, Expr, From, Item, Query, TableRead } from "../tree.ts";

function readsOf(from: From | undefined): [string | undefined, TableRead][] {
  if (from?.kind === "join") return [...readsOf(from.left), ...readsOf(from.right)];
  return from?.kind === "table" && from.read ? [[from.alias, from.read]] : [];
}

/**
 * Turns `SELECT heavy FROM … ORDER BY … LIMIT n` into a select over the n chosen rows, which reads each heavy column by
 * id. The inner select keeps every table, condition and sort key, so it chooses the same rows.
 */
export function readHeavyColumnsLast(query: Query, checking: Checking): void {
  const { body } = query;
  if (!query.limit || query.orderBy.length === 0) return;
  if (body.kind !== "select" || body.distinct || body.groupBy.length > 0 || body.having) return;
  const items = body.items.filter((item) => item.kind === "item");
  const keys = query.orderBy.map(({ expr }) => expr);
  if ([...items.map(({ expr }) => expr), ...keys].some((expr) => contains(expr, isSummary))) return;
  if (keys.some((key) => key.kind === "collate")) return;

  const reads = new Map(readsOf(body.from));
  const heavyRead = (expr: Expr): TableRead | undefined => {
    if (expr.kind !== "column") return undefined;
    const read = reads.get(expr.table);
    const columns = read?.table.columns ?? [];
    const isHeavy = columns.some(({ name, heavy }) => heavy && name === expr.name);
    return isHeavy && columns.some(({ name }) => name === "id") ? read : undefined;
  };
  const sortedPositions = new Set(keys.map(numberOf));
  const isLate = ({ expr }: Item, at: number): boolean =>
    !sortedPositions.has(at + 1) &&
    contains(expr, (part) => heavyRead(part) !== undefined) &&
    !contains(expr, (part) => part.kind === "subquery");
  if (!items.some(isLate)) return;

  const chosen = checking.aliases("chosen");
  const carried: Item[] = [];
  const carry = (expr: Expr): Column => {
    const name = `c${carried.length + 1}`;
    carried.push({ kind: "item", expr, alias: name });
    return { kind: "column", table: chosen, name };
  };
  const late = (expr: Expr): Expr => {
    if (expr.kind !== "column") return mapOperands(expr, late);
    const scoped = heavyRead(expr);
    if (!scoped) return carry(expr);
    scoped.columns.add("id");
    const { table } = scoped;
    const alias = checking.aliases("payload");
    const read: TableRead = { table, columns: new Set(["id", expr.name]), filters: [], byScopedId: true };
    const id: Column = { kind: "column", table: expr.table, name: "id" };
    const lookup = selectOf({
      items: [{ kind: "item", expr: { ...expr, table: alias } }],
      from: { kind: "table", name: table.name, alias, read },
      where: operator("=", { ...id, table: alias }, carry(id)),
    });
    return { kind: "subquery", form: "", query: lookup };
  };
  const outer = items.map(
    (item, at): Item => ({ ...item, expr: isLate(item, at) ? late(item.expr) : carry(item.expr) }),
  );
  const orderBy = query.orderBy.map((key) => ({
    ...key,
    expr: outer[(numberOf(key.expr) ?? 0) - 1]?.expr ?? carry(key.expr),
  }));
  const positioned = orderBy.map((key) => ({ ...key, expr: literal((key.expr as Column).name.slice(1)) }));
  const inner: Query = {
    body: { ...body, items: carried },
    orderBy: positioned,
    limit: query.limit,
    offset: query.offset,
  };
  query.body = selectOf({ items: outer, from: { kind: "derived", query: inner, alias: chosen } }).body;
  query.orderBy = orderBy;
  query.limit = undefined;
  query.offset = undefined;
}
