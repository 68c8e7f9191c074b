import { isAggregate } from "../check/calls.ts";
import type { Checking } from "../check/checking.ts";
import { call, contains, literal, mapOperands, numberOf, operator, sameTree, selectOf, text } from "../nodes.ts";
import { scopeOf } from "../table-sql.ts";
import type { Bucket, Column, Expr, From, Item, Query, Select } from "../tree.ts";

/** Each bucket costs two index searches, so narrow ones, of which there can be as many as rows, are better sorted. */
const narrowestSeconds = 300;

interface Bound {
  readonly op: string;
  readonly value: Expr;
}

/** A WHERE that is one stretch of an index: equal on its first columns, and within bounds on the time. */
interface Stretch {
  readonly equalities: readonly Expr[];
  readonly lower?: Bound;
  readonly upper?: Bound;
}

const isConstant = (expr: Expr): boolean =>
  !contains(
    expr,
    (part) => ["column", "subquery"].includes(part.kind) || (part.kind === "call" && part.name === "random"),
  );

function stretchOf(
  where: Expr | undefined,
  time: Column,
  prefixes: readonly (readonly string[])[],
): Stretch | undefined {
  const conditions = where?.kind === "operator" && where.op === "AND" ? where.args : where ? [where] : [];
  const equalities: Expr[] = [];
  const equal: string[] = [];
  const bounds: Bound[] = [];
  for (const condition of conditions) {
    if (condition.kind !== "operator") return undefined;
    const [column, value, last] = condition.args;
    if (column?.kind !== "column" || column.table !== time.table || !value) return undefined;
    if (!condition.args.slice(1).every(isConstant) || contains(condition, ({ kind }) => kind === "collate"))
      return undefined;
    if (column.name !== time.name && condition.op === "=") {
      equalities.push(condition);
      equal.push(column.name);
    } else if (column.name !== time.name) return undefined;
    else if (condition.op === "BETWEEN" && last) bounds.push({ op: ">=", value }, { op: "<=", value: last });
    else if (/^[<>]=?$/.test(condition.op)) bounds.push({ op: condition.op, value });
    else return undefined;
  }
  const [lower, upper] = [">", "<"].map((side) => bounds.filter(({ op }) => op.startsWith(side))) as [Bound[], Bound[]];
  const isIndexed = prefixes.some((prefix) => String(prefix.toSorted()) === String(equal.toSorted()));
  return isIndexed && lower.length < 2 && upper.length < 2
    ? { equalities, lower: lower[0], upper: upper[0] }
    : undefined;
}

/** The rows `start, count` of the buckets that are not empty, found by hopping along the index. */
function hop(from: From, { width, time }: Bucket, stretch: Stretch, checking: Checking): Query {
  const name = checking.aliases("_cte");
  const start: Column = { kind: "column", table: name, name: "start" };
  // Without a fraction, an edge sorts just before the stored form of the same instant, and equals no stored time.
  const edge = (...modifiers: Expr[]): Expr => call("datetime", start, ...modifiers);
  const end = edge(text("months" in width ? `+${width.months} months` : `+${width.seconds} seconds`));
  // SQLite searches an index by one bound on each side, so the statement's is merged with the bucket's.
  const within = (op: string, merge: string, written: Bound | undefined, value: Expr | undefined): Expr[] => {
    const merged = written && value ? call(merge, written.value, value) : (written?.value ?? value);
    return merged ? [operator(written?.op ?? op, time, merged)] : [];
  };
  const between = (expr: Expr, lower?: Expr, upper?: Expr): Expr => {
    const all = [
      ...stretch.equalities,
      ...within(">", "max", stretch.lower, lower),
      ...within("<", "min", stretch.upper, upper),
    ];
    const where = all.length > 0 ? operator("AND", ...all) : undefined;
    return { kind: "subquery", form: "", query: selectOf({ items: [{ kind: "item", expr }], from, where }) };
  };
  const first = checking.dialect.timeBucket(width, call("min", time), checking);
  const found = {
    from: { kind: "table", name, alias: name },
    where: operator("IS NOT", start, literal("NULL")),
  } as const;
  const parts = [
    selectOf({ items: [{ kind: "item", expr: between(first) }] }),
    selectOf({ items: [{ kind: "item", expr: between(first, end) }], ...found }),
  ];
  const count = between({ ...call("count"), star: true }, edge(), end);
  const items: Item[] = [
    { kind: "item", expr: start, alias: "start" },
    { kind: "item", expr: count, alias: "count" },
  ];
  const query: Query = { body: { kind: "compound", op: "UNION ALL", parts }, orderBy: [] };
  // The OFFSET keeps each count from being computed again wherever it is used.
  const fence = { limit: literal("-1"), offset: literal("0") };
  return { ...selectOf({ items, ...found }), ctes: [{ name, columns: ["start"], query }], ...fence };
}

/**
 * SQLite cannot tell that `time_bucket` keeps the order of its time, so it sorts every row to group them. Where only
 * rows are counted, and an index on the time holds just those rows, each bucket is counted as a range of that index.
 */
export function countBucketsByIndex(query: Query, checking: Checking): void {
  const { body } = query;
  if (body.kind !== "select" || body.from?.kind !== "table" || body.groupBy.length !== 1 || body.windows.length > 0)
    return;
  const { read, alias } = body.from;
  const items = body.items.filter((item) => item.kind === "item");
  const key = items[(numberOf(body.groupBy[0]) ?? 0) - 1]?.expr ?? body.groupBy[0];
  const bucket = key?.bucket;
  if (!read || bucket?.time.kind !== "column" || bucket.time.table !== alias) return;
  if ("seconds" in bucket.width && bucket.width.seconds < narrowestSeconds) return;
  if (scopeOf(checking.dialect.name, read.table, checking.caller).length > 0) return;
  const { name: timeName } = bucket.time;
  const prefixes = read.table.columns.find(({ name }) => name === timeName)?.indexedAfter ?? [];
  const stretch = stretchOf(body.where, bucket.time, prefixes);
  if (!stretch) return;

  const table = checking.aliases("buckets");
  let needsRows = false;
  const fromCounts = (expr: Expr): Expr => {
    if (sameTree(expr, key)) return { kind: "column", table, name: "start" };
    if (sameTree(expr, { ...call("count"), star: true })) return { kind: "column", table, name: "count" };
    needsRows ||= expr.kind === "column" || expr.kind === "subquery" || isAggregate(expr);
    return mapOperands(expr, fromCounts);
  };
  const counted: Select = {
    ...body,
    items: items.map((item) => ({ ...item, expr: fromCounts(item.expr) })),
    from: { kind: "derived", query: hop(body.from, bucket, stretch, checking), alias: table },
    where: body.having && fromCounts(body.having),
    groupBy: [],
    having: undefined,
  };
  const orderBy = query.orderBy.map((sortKey) => ({ ...sortKey, expr: fromCounts(sortKey.expr) }));
  if (needsRows) return;
  query.body = counted;
  query.orderBy = orderBy;
}
