import type { SqlCatalog } from "./catalog.ts";
import { type Checking, uniqueNames } from "./check/checking.ts";
import { checkParamCount } from "./check/params.ts";
import { checkQuery } from "./check/query.ts";
import type { Output } from "./check/scope.ts";
import { resultType } from "./check/types.ts";
import type { CheckedQuery, GuardRequest, ResultColumn } from "./checked-query.ts";
import type { DialectFacts } from "./dialect.ts";
import { sameTree } from "./nodes.ts";
import { printer } from "./print.ts";
import { rowsSql, scopeOf } from "./table-sql.ts";
import type { Query, TableRead } from "./tree.ts";

export interface Rebuilt extends Pick<CheckedQuery, "text" | "columns" | "tables" | "notes"> {
  /** Which of the request's parameters each of the text's is. */
  readonly bound: readonly number[];
  /** The parameters whose values are part of the text. */
  readonly pinned: readonly number[];
}

/** A repeated name gets a suffix. Added columns give way, so that they never take a name from a query for Phoenix. */
function resultColumns(outputs: readonly Output[]): ResultColumn[] {
  const owners = new Map<string, Output>();
  for (const output of outputs) {
    const owner = owners.get(output.name);
    if (!owner || (owner.added && !output.added)) owners.set(output.name, output);
  }
  const counts = new Map<string, number>();
  return outputs.map((output) => {
    let { name } = output;
    while ((owners.get(name) ?? output) !== output) {
      const count = (counts.get(output.name) ?? 1) + 1;
      counts.set(output.name, count);
      name = `${output.name}_${count}`;
    }
    owners.set(name, output);
    return { name, type: resultType(output.type) };
  });
}

/** The engine must read in the text just what was checked, so the text is parsed again and the trees compared. */
function verify(query: Query, dialect: DialectFacts): void {
  const text = printer(dialect.name).query(query);
  if (!sameTree(query, dialect.reread(text))) throw new Error(`The rebuilt statement reads differently: ${text}`);
}

function print(query: Query, { dialect: { name: dialect }, caller }: Checking): string {
  const tableText = ({ table, columns, filters, byScopedId }: TableRead): string => {
    const scope = byScopedId ? [] : scopeOf(dialect, table, caller);
    const conditions = scope.length > 0 ? [...scope, ...filters.map(full.expr)] : [];
    return rowsSql(
      dialect,
      table,
      table.columns.filter(({ name }) => columns.has(name)),
      conditions,
    );
  };
  const full = printer(dialect, tableText);
  return full.query(query);
}

export function rebuild(request: GuardRequest, catalog: SqlCatalog, dialect: DialectFacts): Rebuilt {
  const { sql, params, caller, limits } = request;
  const statement = dialect.read(sql, limits.statementDepth);
  checkParamCount(statement.paramCount, params.length);
  const checking: Checking = {
    dialect,
    catalog,
    caller,
    params,
    bound: [],
    pinned: new Set(),
    notes: new Set(),
    reads: [],
    queries: [],
    // The catalog's expressions call their row t.
    aliases: uniqueNames("t"),
    templates: new Map(),
    spareNodes: Math.max(limits.statementBytes / 2, 10_000),
  };
  const { query, outputs } = checkQuery(statement.query, { checking });
  for (const output of outputs) output.require();
  for (const inner of checking.queries) for (const rewrite of dialect.rewrites) rewrite(inner, checking);
  verify(query, dialect);
  return {
    text: print(query, checking),
    columns: resultColumns(outputs),
    tables: [...new Set(checking.reads.map(({ table }) => table))],
    notes: [...checking.notes],
    bound: checking.bound,
    pinned: [...checking.pinned],
  };
}
