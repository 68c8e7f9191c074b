import { contains, literal, mapOperands, mapWindow, numberOf, operandsOf, sameTree } from "../nodes.ts";
import { refuse } from "../refusals.ts";
import type { Column, Expr, Item, Select, SortKey } from "../tree.ts";
import { isAggregate, isSummary, orderWindow } from "./calls.ts";
import { repeat, spend, uniqueNames } from "./checking.ts";
import { checkExpr, collate } from "./expression.ts";
import { checkFrom } from "./from.ts";
import type { CheckedBody } from "./query.ts";
import { shareSafeFilters } from "./safe-filters.ts";
import { type Alias, inCondition, named, type Output, preferred, requireSource, type Scope } from "./scope.ts";
import { carried } from "./types.ts";

interface Selected extends Output {
  readonly item: Item;
  readonly aliased?: boolean;
}

/** Takes a select that `outer`, which has no tables of its own, encloses. */
export function checkSelect(node: Select, order: readonly SortKey[], outer: Scope): CheckedBody {
  const from = node.from && checkFrom(node.from, outer);
  const tables: Scope = { ...outer, sources: from?.sources ?? [], fields: from?.fields ?? [] };
  const selected = checkItems(node, {
    ...tables,
    ownAliases: node.items.flatMap((item) => (item.kind === "item" && item.alias) || []),
  });
  checkWidth(selected, "A select list");
  checkWidth(node.groupBy, "GROUP BY");
  if (node.distinct) for (const column of selected) column.require();
  const scope: Scope = {
    ...tables,
    aliases: selected.filter(({ aliased }) => aliased).map((column) => aliasOf(column, tables)),
  };
  from?.finish?.(scope);
  const where = node.where && checkExpr(node.where, inCondition(scope, node.where));
  if (where) shareSafeFilters(where, scope);
  const keepsRows = !node.distinct && node.groupBy.length === 0;
  // Where rows are not merged, the column that an alias redefines is still there to sort by.
  const sorting = keepsRows ? { ...scope, aliases: scope.aliases.filter((a) => a.summarises || !a.redefines) } : scope;
  const sortKey = (key: Expr): Expr =>
    byPosition(key, selected, "ORDER BY") ?? byName(key, selected) ?? checkExpr(key, sorting);
  const { dialect } = scope.checking;
  const hasGroupingSets = node.groupBy.some(({ kind }) => kind === "list");
  // With DISTINCT only what is selected can be a key, and with DISTINCT ON its own keys come first.
  const fixedKeys = node.distinctOn?.length ?? (node.distinct ? order.length : 0);
  const orderBy = sortKeys(order, scope, sortKey).flatMap((key, at) => {
    const value = keyValue(key.expr, selected);
    const mayBePadded = hasGroupingSets || (value.kind === "column" && from?.padded.includes(value.table ?? ""));
    const known = { ...value, neverNull: value.neverNull && !mayBePadded };
    return dialect.orderKeys(key, at < fixedKeys ? { ...known, type: undefined } : known, scope.checking);
  });
  const having = node.having && checkExpr(node.having, scope);
  const groupBy = node.groupBy.map((key) => groupKey(key, selected, { ...scope, perRow: true }));
  const windows = node.windows.map(({ name, window }) => ({
    name,
    window: orderWindow(
      mapWindow(window, (expr) => checkExpr(expr, sorting)),
      scope.checking,
    ),
  }));
  if (dialect.strictGrouping) {
    groupBy.push(...fixedByKeys(groupBy, selected, [...orderBy.map(({ expr }) => expr), having ?? []].flat(), scope));
  }
  const body: Select = {
    kind: "select",
    distinct: node.distinct,
    distinctOn: node.distinctOn?.map(sortKey),
    items: selected.map(({ item }) => item),
    from: from?.from,
    where,
    groupBy,
    having,
    windows,
  };
  return { body, orderBy, outputs: selected };
}

function aliasOf({ name, item: { expr } }: Selected, { fields }: Scope): Alias {
  const isNamesake = (part: Expr): boolean => part.kind === "column" && part.name === name.toLowerCase();
  const redefines = expr.kind !== "column" && contains(expr, isNamesake) && named(fields, name).length > 0;
  return { name, expr, summarises: contains(expr, isSummary), redefines };
}

/** SQLite takes no more, and PostgreSQL fewer. */
const mostColumns = 2000;

function checkWidth(columns: readonly unknown[], clause: string): void {
  if (columns.length <= mostColumns) return;
  refuse(
    `${clause} may have ${mostColumns} columns, and this one has ${columns.length}.`,
    "Return the values as rows.",
  );
}

function checkItems(node: Select, scope: Scope): Selected[] {
  const slots = uniqueNames();
  const selected = node.items.flatMap((written): Selected[] => {
    if (written.kind === "item") {
      const expr = checkExpr(written.expr, scope);
      const name = written.alias ?? ownName(written, scope);
      const slot = slots(name);
      const item: Item = { kind: "item", expr, alias: slot };
      const aliased = written.alias !== undefined;
      return [{ name, slot, item, aliased, ...carried(expr), require: () => {} }];
    }
    if (!node.from) refuse("SELECT * needs a FROM.", "describeSqlSchema() lists the tables.");
    const { fields } = written.table === undefined ? scope : requireSource(scope, written.table);
    spend(scope.checking, fields.length);
    return fields
      .filter((field) => !field.unavailable)
      .map((field) => {
        const slot = slots(field.name);
        const item: Item = { kind: "item", expr: literal("NULL"), alias: slot };
        const require = (): void => {
          if (item.expr.kind === "literal") item.expr = field.use();
        };
        return { name: field.name, slot, item, added: field.added, ...field.typed, lazy: true, require };
      });
  });
  if (selected.length === 0) refuse("The select list is empty.", "Name the columns, or write SELECT *.");
  return selected;
}

function ownName({ expr, label = "" }: Item, scope: Scope): string {
  if (expr.kind !== "column") return label;
  return named(scope.fields, expr.name)[0]?.name ?? expr.name;
}

const keyValue = (key: Expr, selected: readonly Selected[]): Expr =>
  selected[(numberOf(key) ?? 0) - 1]?.item.expr ?? key;

function positionOf(column: Selected, selected: readonly Selected[]): Expr {
  column.require();
  return literal(String(selected.indexOf(column) + 1));
}

function byPosition(key: Expr, selected: readonly Selected[], clause: string): Expr | undefined {
  if (key.kind === "param" || key.kind === "string") {
    refuse(
      `${clause} a ${key.kind === "param" ? "parameter" : "text in single quotes"} is the same for every row.`,
      "Write the column's name itself, bare or in double quotes.",
    );
  }
  const position = numberOf(key);
  if (position === undefined || !Number.isInteger(position)) return undefined;
  const column = selected[position - 1];
  if (!column)
    refuse(`${clause} ${position} is outside the select list.`, `Positions run from 1 to ${selected.length}.`);
  return positionOf(column, selected);
}

/** A bare name in ORDER BY means a column of the result before one of a table. */
function byName(key: Expr, selected: readonly Selected[]): Expr | undefined {
  if (key.kind !== "column" || key.table !== undefined) return undefined;
  const found = preferred(selected, key.name);
  const column = found.find(({ aliased }) => aliased) ?? (found.length === 1 ? found[0] : undefined);
  return column && positionOf(column, selected);
}

export function sortKeys(keys: readonly SortKey[], scope: Scope, check: (key: Expr) => Expr): SortKey[] {
  const { checking } = scope;
  checkWidth(keys, "ORDER BY");
  return keys.map(({ expr, ...direction }) => {
    if (expr.kind !== "collate") return { expr: check(expr), ...direction };
    // PostgreSQL takes a collated position as a number.
    const isPlain = checking.dialect.strictGrouping && scope.sources.length > 0;
    const value = isPlain ? checkExpr(expr.value, scope) : check(expr.value);
    return { expr: collate(value, expr.collation, checking), ...direction };
  });
}

function groupKey(key: Expr, selected: readonly Selected[], scope: Scope): Expr {
  if (key.kind === "list") return mapOperands(key, (part) => groupKey(part, selected, scope));
  const position = byPosition(key, selected, "GROUP BY");
  if (position) return position;
  const name = key.kind === "column" ? key.name : "";
  const [alias] = named(scope.aliases, name);
  const meansResult = named(scope.fields, name).every(({ added }) => added && alias && !alias.summarises);
  return (meansResult ? byName(key, selected) : undefined) ?? checkExpr(key, scope);
}

/** Grouping by a table's id fixes its other columns, but PostgreSQL cannot see that through a subquery. */
function fixedByKeys(
  keys: readonly Expr[],
  selected: readonly Selected[],
  others: readonly Expr[],
  scope: Scope,
): Expr[] {
  const grouped = keys.map((key) => keyValue(key, selected));
  const keyed = scope.sources.filter(
    ({ alias, read }) => read && grouped.some((key) => sameTree(key, { kind: "column", table: alias, name: "id" })),
  );
  if (keyed.length === 0) return [];
  for (const column of selected) column.require();
  const loose = (expr: Expr): Column[] => {
    if (expr.kind === "column") return keyed.some(({ alias }) => alias === expr.table) ? [expr] : [];
    return isAggregate(expr) ? [] : operandsOf(expr).flatMap(loose);
  };
  const columns = [...selected.map(({ item }) => item.expr), ...others].flatMap(loose);
  const distinct = new Map(columns.map((column) => [`${column.table}.${column.name}`, column]));
  return [...distinct.values()].map((column) => repeat(scope.checking, column));
}
