import { didYouMean } from "@spangate/core";
import type { CatalogTable } from "../catalog.ts";
import { rowShapes } from "../functions.ts";
import { call, literal, operator } from "../nodes.ts";
import { excerpt, refuse } from "../refusals.ts";
import { requireOpen, visibleTables } from "../table-sql.ts";
import type { Derived, Expr, From, Join, TableCall, TableRead, TableRef, Typed } from "../tree.ts";
import { refuseFunction } from "./calls.ts";
import { type Checking, spend, spendOnSearch, uniqueNames } from "./checking.ts";
import { checkComparison } from "./comparisons.ts";
import { renamed } from "./ctes.ts";
import { checkExpr } from "./expression.ts";
import { checkQuery } from "./query.ts";
import { type Field, inCondition, named, type Output, preferred, type Scope, type Source, useField } from "./scope.ts";
import { carried, sharedType } from "./types.ts";

export interface CheckedFrom {
  readonly from: From;
  readonly sources: readonly Source[];
  readonly fields: readonly Field[];
  /** The aliases of the tables for which an outer join may give a row of nulls. */
  readonly padded: readonly string[];
  /** Checks the ON conditions, which may use the aliases of a select list that is not checked yet. */
  finish?(whole: Scope): void;
}

/** `scope` holds the tables to the left, which a function or a LATERAL subquery may read. */
export function checkFrom(node: From, scope: Scope): CheckedFrom {
  switch (node.kind) {
    case "table":
      return checkTable(node, scope);
    case "derived":
      return checkDerived(node, scope);
    case "function":
      return checkTableCall(node, scope);
    case "join":
      return checkJoin(node, scope);
  }
}

const single = (from: From, source: Source): CheckedFrom => ({
  from,
  sources: [source],
  fields: source.fields,
  padded: [],
});

function fieldsOf(outputs: readonly Output[], table: string): Field[] {
  return outputs.map((output) => ({
    name: output.name,
    added: output.added,
    typed: carried(output),
    use: () => {
      output.require();
      return { kind: "column", table, name: output.slot, ...carried(output) };
    },
  }));
}

function requireTable({ schema, name }: TableRef, { catalog, caller }: Checking): CatalogTable {
  const [table] = schema === undefined || /^(main|public)$/i.test(schema) ? named(catalog.tables, name) : [];
  if (table) {
    requireOpen(table, caller);
    return table;
  }
  const names = visibleTables(catalog, caller).map((visible) => visible.name);
  refuse(
    `There is no table ${excerpt(schema === undefined ? name : `${schema}.${name}`)} that SQL may read.`,
    `${didYouMean(name, names)}The tables are: ${names.join(", ")}. describeSqlSchema() shows their columns.`,
  );
}

function checkTable(node: TableRef, { checking, ctes }: Scope): CheckedFrom {
  const name = node.alias ?? node.name;
  const alias = checking.aliases(name);
  const cte = node.schema === undefined ? ctes?.(node.name) : undefined;
  if (cte) {
    spend(checking, cte.outputs.length);
    const fields = renamed(fieldsOf(cte.outputs, alias), node.columns, name);
    return single({ kind: "table", name: cte.name, alias }, { name, alias, fields });
  }
  const table = requireTable(node, checking);
  const read: TableRead = { table, columns: new Set(), filters: [] };
  checking.reads.push(read);
  const fields = table.columns.map((column): Field => {
    const typed: Typed = { type: column.type, dotted: column.dottedKeys };
    const use = (): Expr => {
      read.columns.add(column.name);
      return { kind: "column", table: alias, name: column.name, neverNull: column.neverNull, ...typed };
    };
    return { name: column.name, added: column.added, unavailable: column.unavailable, typed, use };
  });
  const source = { name, alias, read, fields: renamed(fields, node.columns, name) };
  return single({ kind: "table", name: table.name, alias, read }, source);
}

function checkDerived(node: Derived, scope: Scope): CheckedFrom {
  const { checking, ctes } = scope;
  const { query, outputs } = checkQuery(node.query, { checking, ctes, parent: node.lateral ? scope : scope.parent });
  const name = node.alias ?? "";
  const alias = checking.aliases(name || "subquery");
  const fields = renamed(fieldsOf(outputs, alias), node.columns, name);
  return single({ kind: "derived", query, lateral: node.lateral, alias }, { name, alias, fields });
}

function checkTableCall(node: TableCall, scope: Scope): CheckedFrom {
  const { checking } = scope;
  const { dialect } = checking;
  const shapes = rowShapes[dialect.name];
  const shape = shapes.get(node.name) ?? refuseFunction(node.name, shapes.keys(), dialect);
  const given = node.args.map((arg) => checkExpr(arg, scope));
  const checked = dialect.call({ kind: "call", name: node.name, args: given }, checking);
  const args = checked.kind === "call" ? checked.args : [];
  const name = node.alias ?? node.name;
  const alias = checking.aliases(name);
  const columns = node.name === "unnest" ? args.flatMap(() => Object.entries(shape)) : Object.entries(shape);
  const scalar = columns.length === 1;
  if (node.ordinality) columns.push(["ordinality", "integer"]);
  const slots = uniqueNames();
  const outputs = columns.map(([column, type]): Output => {
    const own = column || (scalar ? name : node.name);
    return { name: own, slot: slots(own), type: type ?? checked.type, dotted: given[0]?.dotted, require: () => {} };
  });
  const slotList = dialect.hasRowValues ? outputs.map(({ slot }) => slot) : undefined;
  const fields = renamed(fieldsOf(outputs, alias), node.columns, name);
  return single({ ...node, args, alias, columns: slotList }, { name, alias, fields, scalar });
}

function checkJoin(node: Join, scope: Scope): CheckedFrom {
  const { checking } = scope;
  const left = checkFrom(node.left, scope);
  const right = checkFrom(node.right, {
    ...scope,
    sources: [...scope.sources, ...left.sources],
    fields: [...scope.fields, ...left.fields],
  });
  const from: Join = { kind: "join", op: node.op, left: left.from, right: right.from };
  const sources = [...left.sources, ...right.sources];
  const isPhoenix = (field: Field): boolean => !field.added;
  const sought = node.natural ? left.fields.length : (node.using?.length ?? 0);
  spendOnSearch(checking, sought * (left.fields.length + right.fields.length));
  const using = node.natural
    ? left.fields.filter((f) => isPhoenix(f) && named(right.fields, f.name).some(isPhoenix)).map((f) => f.name)
    : node.using;
  const fields = using
    ? joinUsing(using, from, [left.fields, right.fields], checking)
    : [...left.fields, ...right.fields];
  const finish = (whole: Scope): void => {
    left.finish?.(whole);
    right.finish?.(whole);
    if (node.on) from.on = checkExpr(node.on, inCondition({ ...whole, sources, fields, parent: whole }, node.on));
  };
  const paddedOf = (side: CheckedFrom, joins: RegExp): readonly string[] =>
    joins.test(node.op) ? side.sources.map(({ alias }) => alias) : side.padded;
  return { from, sources, fields, padded: [...paddedOf(left, /RIGHT|FULL/), ...paddedOf(right, /LEFT|FULL/)], finish };
}

/** Writes USING as ON, since the engine would match names against stored columns. Gives the join's columns. */
function joinUsing(
  names: readonly string[],
  join: Join,
  [left, right]: readonly [readonly Field[], readonly Field[]],
  checking: Checking,
): Field[] {
  const side = (fields: readonly Field[], name: string, which: string): Field =>
    preferred(fields, name)[0] ??
    refuse(
      `USING names ${excerpt(name)}, which the ${which} side of the join lacks.`,
      `${didYouMean(
        name,
        fields.map((field) => field.name),
      )}Or write the condition with ON.`,
    );
  const pairs = names.map((name) => [side(left, name, "left"), side(right, name, "right")] as const);
  const equalities = pairs.map((pair) =>
    checkComparison({ kind: "operator", op: "=", args: pair.map(useField) }, checking),
  );
  join.on = equalities.length > 0 ? operator("AND", ...equalities) : literal("TRUE");
  const merged = new Map(
    pairs.map(([a, b]): [Field, Field] => {
      if (join.op !== "FULL JOIN") return [a, join.op === "RIGHT JOIN" ? b : a];
      const typed = sharedType([a.typed, b.typed]);
      return [a, { name: a.name, typed, use: () => ({ ...call("coalesce", a.use(), b.use()), ...typed }) }];
    }),
  );
  const rest = right.filter((field) => !pairs.some(([, b]) => b === field));
  if (!checking.dialect.sharedColumnsFirst) return [...left.map((field) => merged.get(field) ?? field), ...rest];
  return [...merged.values(), ...left.filter((field) => !merged.has(field)), ...rest];
}
