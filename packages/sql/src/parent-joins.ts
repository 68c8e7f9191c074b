import type { Checking } from "./check/checking.ts";
import { contains, mapOperands, mapWindow, numberOf, operator } from "./nodes.ts";
import type { Column, Expr, From, Query, Select, SortKey, TableRef } from "./tree.ts";

/** A select whose joins are all inner ones, as its tables and the conditions that all must hold. */
interface Flat {
  readonly tables: readonly TableRef[];
  readonly conditions: readonly Expr[];
  readonly select: Select;
  readonly orderBy: readonly SortKey[];
}

const conjuncts = (expr: Expr | undefined): Expr[] =>
  expr?.kind === "operator" && expr.op === "AND" ? expr.args.flatMap(conjuncts) : expr ? [expr] : [];

function flatten(from: From): Pick<Flat, "tables" | "conditions"> | undefined {
  if (from.kind === "table") return from.columns ? undefined : { tables: [from], conditions: [] };
  if (from.kind !== "join" || !["JOIN", ","].includes(from.op) || from.using || from.natural) return undefined;
  const [left, right] = [flatten(from.left), flatten(from.right)];
  if (!left || !right) return undefined;
  const conditions = [...left.conditions, ...right.conditions, ...conjuncts(from.on)];
  return { tables: [...left.tables, ...right.tables], conditions };
}

function mapAll({ tables, conditions, select, orderBy }: Flat, change: (expr: Expr) => Expr): Flat {
  return {
    tables,
    conditions: conditions.map(change),
    orderBy: orderBy.map((key) => ({ ...key, expr: change(key.expr) })),
    select: {
      ...select,
      distinctOn: select.distinctOn?.map(change),
      items: select.items.map((item) => (item.kind === "item" ? { ...item, expr: change(item.expr) } : item)),
      groupBy: select.groupBy.map(change),
      having: select.having && change(select.having),
      windows: select.windows.map(({ name, window }) => ({ name, window: mapWindow(window, change) })),
    },
  };
}

function partsOf(flat: Flat): Expr[] {
  const parts: Expr[] = [];
  const note = (expr: Expr): Expr => {
    parts.push(expr);
    return mapOperands(expr, note);
  };
  mapAll(flat, note);
  return parts;
}

const isColumn = (expr: Expr, { alias }: TableRef, name?: string): expr is Column =>
  expr.kind === "column" && expr.table === alias && (name === undefined || expr.name === name);

/** PostgreSQL lets a select that is grouped by a table's key name its other columns, which a copy of the key does not. */
function groupsByKey({ groupBy, items }: Select, table: TableRef): boolean {
  const isKey = (part: Expr): boolean => {
    const item = items[(numberOf(part) ?? 0) - 1];
    return isColumn(item?.kind === "item" ? item.expr : part, table, "id");
  };
  return groupBy.some((key) => contains(key, isKey));
}

/** The same select with `child` answering for `parent`, if it is joined by its key and has all that is asked of it. */
function without(flat: Flat, child: TableRef, parent: TableRef): Flat | undefined {
  const link = child.read?.table.parent;
  if (!link || link.table !== parent.read?.table.name || groupsByKey(flat.select, parent)) return undefined;
  const isLink = (expr: Expr): boolean =>
    expr.kind === "operator" &&
    expr.op === "=" &&
    !expr.quantifier &&
    expr.args.some((side) => isColumn(side, parent, "id")) &&
    expr.args.some((side) => isColumn(side, child, link.copies.id));
  if (!flat.conditions.some(isLink)) return undefined;
  const redirect = (expr: Expr): Expr => {
    const name = isColumn(expr, parent) ? link.copies[expr.name] : undefined;
    return name && expr.kind === "column" ? { ...expr, table: child.alias, name } : mapOperands(expr, redirect);
  };
  const tables = flat.tables.filter((table) => table !== parent);
  const rest = mapAll({ ...flat, tables, conditions: flat.conditions.filter((expr) => !isLink(expr)) }, redirect);
  return partsOf(rest).some((part) => isColumn(part, parent)) ? undefined : rest;
}

function reduce(flat: Flat): Flat {
  for (const child of flat.tables) {
    for (const parent of flat.tables) {
      const rest = without(flat, child, parent);
      if (rest) return reduce(rest);
    }
  }
  return flat;
}

/** Bounds the search, which tries every pair of tables after each one that it drops. */
const mostTables = 8;

/**
 * Drops a join to a parent table when the child stores all that the select uses of it, as a span does its trace's
 * project. Each row has exactly one parent, so the rows stay the same, and the child's indexes can answer alone.
 */
export function dropParentJoins(query: Query, { caller }: Checking): void {
  const { body: select, orderBy } = query;
  // A limited caller's conditions have been copied beside its scope by now, on the tables that they were written for.
  if (caller.projects !== null || select.kind !== "select" || select.from?.kind !== "join") return;
  const joined = flatten(select.from);
  if (!joined || joined.tables.length > mostTables) return;
  const whole = { ...joined, conditions: [...joined.conditions, ...conjuncts(select.where)], select, orderBy };
  if (partsOf(whole).some((part) => part.kind === "subquery")) return;
  const flat = reduce(whole);
  if (flat === whole) return;

  const parts = partsOf(flat);
  const used = flat.tables.flatMap((table) => {
    const { read } = table;
    const columns = read?.table.columns.filter(({ name }) => parts.some((part) => isColumn(part, table, name)));
    return read && columns ? columns.map((column) => ({ read, column })) : [];
  });
  // A computed column costs a lookup or more for each row. A copy that is one saves nothing, and beside one little is saved.
  if (used.some(({ column }) => column.expression !== undefined)) return;
  for (const { read, column } of used) read.columns.add(column.name);
  query.body = {
    ...flat.select,
    from: (flat.tables as readonly From[]).reduce((left, right) => ({ kind: "join", op: ",", left, right })),
    where: flat.conditions.length > 0 ? operator("AND", ...flat.conditions) : undefined,
  };
  query.orderBy = flat.orderBy;
}
