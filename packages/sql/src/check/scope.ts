import { didYouMean } from "@spangate/core";
import { operandsOf } from "../nodes.ts";
import { excerpt, refuse } from "../refusals.ts";
import type { Column, Expr, Item, TableRead, Typed } from "../tree.ts";
import { type Checking, repeat, spendOnSearch } from "./checking.ts";
import type { CteScope } from "./ctes.ts";

/** A column that a name can mean. */
export interface Field {
  readonly name: string;
  readonly added?: boolean;
  readonly unavailable?: string;
  /** Gives the checked expression, and records that the statement needs the column. */
  use(): Expr;
  /** What `use` would say of the value. */
  readonly typed: Typed;
}

/** A column of a checked query. */
export interface Output extends Typed {
  readonly name: string;
  /** Its name in the rebuilt text. */
  readonly slot: string;
  readonly added?: boolean;
  /** It came from `*`, and is NULL until `require` is called. */
  readonly lazy?: boolean;
  require(): void;
  /** Where it comes straight from a select list. */
  readonly item?: Item;
}

export interface Source {
  /** As the statement names it. */
  readonly name: string;
  /** As the rebuilt text names it. */
  readonly alias: string;
  readonly fields: readonly Field[];
  readonly read?: TableRead;
  /** A function of one column, whose alias names that column too. */
  readonly scalar?: boolean;
}

export interface Alias {
  readonly name: string;
  readonly expr: Expr;
  /** It holds an aggregate or a window, so it has no value for a single row. */
  readonly summarises: boolean;
  /** It is computed from the column of its own name, as in `latency_ms / 1000 AS latency_ms`. */
  readonly redefines: boolean;
}

export interface Scope {
  readonly checking: Checking;
  readonly ctes?: CteScope;
  readonly parent?: Scope;
  readonly sources: readonly Source[];
  /** What a bare name or `*` sees, in which the columns of USING stand once. */
  readonly fields: readonly Field[];
  readonly aliases: readonly Alias[];
  /** The aliases of the select list that is being checked, which it cannot use itself. */
  readonly ownAliases?: readonly string[];
  /** Names here are read for each row, before any grouping. */
  readonly perRow?: boolean;
  /** Set in WHERE and ON, to each `table.column` that the condition names. */
  readonly condition?: ReadonlySet<string>;
}

/** Names ignore case, but of `"A"` and `"a"` the one that is written is meant. */
export function named<T extends { readonly name: string }>(candidates: readonly T[], name: string): T[] {
  const folded = name.toLowerCase();
  const found = candidates.filter((item) => item.name.length === name.length && item.name.toLowerCase() === folded);
  const exact = found.length > 1 ? found.filter((item) => item.name === name) : found;
  return exact.length > 0 ? exact : found;
}

/** Phoenix's columns of that name or, if there are none, the added ones. */
export function preferred<T extends Pick<Field, "name" | "added">>(fields: readonly T[], name: string): T[] {
  const found = named(fields, name);
  return found.some(({ added }) => !added) ? found.filter(({ added }) => !added) : found;
}

function levels(scope: Scope): Scope[] {
  const all: Scope[] = [];
  for (let level: Scope | undefined = scope; level; level = level.parent) all.push(level);
  return all;
}

export function findSource(scope: Scope, name: string): Source | undefined {
  return levels(scope).flatMap((level) => named(level.sources, name))[0];
}

export function requireSource(scope: Scope, name: string): Source {
  const source = findSource(scope, name);
  if (source) return source;
  const [column] = levels(scope).flatMap((level) => named(level.fields, name));
  const names = levels(scope).flatMap((level) => level.sources.map((known) => known.name));
  refuse(
    `No table in FROM is named ${excerpt(name)}.`,
    column?.typed.type === "json"
      ? `Read JSON with ${column.name} ->> 'key'.`
      : `${didYouMean(name, names)}The names here are: ${names.join(", ") || "none"}. An alias replaces its table's name.`,
  );
}

export function useField(field: Field): Expr {
  if (field.unavailable) refuse(`${field.name} is not available in this database.`, field.unavailable);
  return field.use();
}

function useOnly(fields: readonly Field[], level: Scope): Expr | undefined {
  const [field] = fields;
  const owners =
    fields.length > 1 ? level.sources.filter((source) => fields.some((f) => source.fields.includes(f))) : [];
  if (field && fields.length > 1 && owners.length !== 1) {
    const spellings = owners.map((source) => `${source.name || "(subquery)"}.${field.name}`);
    refuse(`The column name ${field.name} is ambiguous.`, `Write ${spellings.join(" or ") || "it with its table"}.`);
  }
  return field && useField(field);
}

function refuseUnknown({ table, name }: Column, sources: readonly Source[], scope: Scope): never {
  const offered = (fields: readonly Field[]): string[] => fields.filter((f) => !f.unavailable).map((f) => f.name);
  const aliases = table === undefined ? scope.aliases.map((alias) => alias.name) : [];
  const names = new Set([...sources.flatMap((source) => offered(source.fields)), ...aliases]);
  const lists = new Set(
    sources
      .slice(0, 8)
      .map(
        (source) =>
          `${source.read?.table.name ?? (source.name || "The subquery")} has: ${offered(source.fields).slice(0, 80).join(", ")}.`,
      ),
  );
  const habit = (): string => {
    if (scope.ownAliases?.includes(name))
      return "A select list cannot use its own alias: repeat the expression, or use a WITH. ";
    if (/duration|elapsed|latency/i.test(name) && names.has("latency_ms")) return "Did you mean latency_ms? ";
    if (/^(timestamp|time|ts|created_at)$/i.test(name) && names.has("start_time")) return "Did you mean start_time? ";
    if (/^(date|timestamp|timestamptz)$/i.test(name)) return "Write a time as plain text, as in '2025-07-02'. ";
    const missing = name.toLowerCase() === "interval" && scope.checking.dialect.missingFunctions.get("interval");
    if (missing) return `${missing} `;
    if (name.includes(".") && names.has("attributes"))
      return `Read an attribute with attributes ->> '${excerpt(name)}'. `;
    const near = didYouMean(name, names);
    const mayBeText = table === undefined && (!near || name !== name.toLowerCase());
    return mayBeText ? `${near}Text goes in 'single quotes'. ` : near;
  };
  refuse(
    `There is no column ${excerpt(table === undefined ? name : `${table}.${name}`)}.`,
    `${habit()}${[...lists].join(" ")}`.trim(),
  );
}

const readsAdded = (name: string, { reads }: Checking): boolean =>
  reads.some(({ table, columns }) => columns.has(name) && named(table.columns, name)[0]?.added);

/**
 * In a subquery's condition, a bare name that is an added column here and one of Phoenix's further out means the outer
 * one, as it does on Phoenix. It cannot mean that where the condition also names the outer one in full, or where the
 * outer one is a subquery's copy of the added column.
 */
function outerColumn(name: string, level: Scope): Expr | undefined {
  if (!level.condition) return undefined;
  for (const outer of levels(level).slice(1)) {
    const fields = named(outer.fields, name).filter(({ added }) => !added);
    const owner = outer.sources.find((source) => fields.some((field) => source.fields.includes(field)));
    if (!owner) continue;
    if (level.condition.has(`${owner.name}.${name}`.toLowerCase())) return undefined;
    if (!owner.read && readsAdded(name.toLowerCase(), level.checking)) return undefined;
    level.checking.notes.add(
      `${name} in a subquery was read as the outer ${owner.name}.${name}. Write it with its table to mean the inner one.`,
    );
    return useOnly(fields, outer);
  }
  return undefined;
}

/** Phoenix's columns, then select aliases, then the added columns; and each of those before an outer query's. */
export function findColumn(name: string, scope: Scope): Expr | undefined {
  for (const level of levels(scope)) {
    spendOnSearch(scope.checking, level.fields.length + level.aliases.length + 10);
    const fields = preferred(level.fields, name);
    if (fields.some(({ added }) => !added)) return useOnly(fields, level);
    const [alias] = named(level.aliases, name);
    // A statement that reads an added column was not written for Phoenix, and means it as the engine would.
    const givesWay = alias?.summarises ? scope.perRow || level !== scope : alias?.redefines && level.perRow;
    if (alias && !givesWay) return repeat(scope.checking, alias.expr);
    if (fields.length > 0) return outerColumn(name, level) ?? useOnly(fields, level);
    if (alias) {
      refuse(
        `${alias.name} is an aggregate or a window, so it has no value for a single row.`,
        "Filter an aggregate with HAVING. Otherwise compute it in a subquery, and use it outside.",
      );
    }
  }
  const source = findSource(scope, name);
  return source?.scalar ? source.fields[0]?.use() : undefined;
}

export function inCondition(scope: Scope, condition: Expr): Scope {
  const names = (expr: Expr): string[] =>
    expr.kind === "column" ? [`${expr.table}.${expr.name}`.toLowerCase()] : operandsOf(expr).flatMap(names);
  return { ...scope, perRow: true, condition: new Set(names(condition)) };
}

export function resolveColumn(column: Column, scope: Scope): Expr {
  const { table, name } = column;
  const sources = (): Source[] => [...new Set(levels(scope).flatMap((level) => level.sources))];
  if (table === undefined) return findColumn(name, scope) ?? refuseUnknown(column, sources(), scope);
  for (const level of levels(scope)) {
    const fields = named(level.sources, table).flatMap((source) => source.fields);
    spendOnSearch(scope.checking, fields.length + level.sources.length + 10);
    const found = useOnly(preferred(fields, name), level);
    if (found) return found;
  }
  refuseUnknown(column, [requireSource(scope, table)], scope);
}
