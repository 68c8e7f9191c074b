import { type SourceDatabase, sql } from "@spangate/store";
import { commonTables } from "./plan.ts";
import { tableOf } from "./rows.ts";
import { secretTables } from "./rules.ts";

export interface LeftBehind {
  /** A table, or `table.column`, that the store has no place for, with its rows. Null if it may not be read. */
  readonly unplaced: readonly { readonly name: string; readonly rows: number | null }[];
  /** Tables that may hold people or credentials. */
  readonly unread: readonly string[];
}

const bookkeeping = /^(alembic_version|spangate_migrations|rag_terms_\w+)$/;

export async function leftBehind(source: SourceDatabase): Promise<LeftBehind> {
  const common = new Map(commonTables(source));
  const unplaced: LeftBehind["unplaced"][number][] = [];
  const unread: string[] = [];
  const count = async (table: string, column?: string): Promise<void> => {
    const query = sql<{
      n: number;
    }>`select count(${column ? sql.id(column) : sql`*`}) as n from ${tableOf(source, table)}`;
    // A role may be allowed to read some tables and not others.
    const rows = await query.execute(source.db).then(
      (result) => result.rows[0]?.n ?? 0,
      () => null,
    );
    if (rows !== 0) unplaced.push({ name: column ? `${table}.${column}` : table, rows });
  };
  for (const [name, columns] of [...source.columns].sort(([a], [b]) => a.localeCompare(b))) {
    const table = common.get(name);
    if (!table) {
      if (secretTables.test(name)) unread.push(name);
      else if (!bookkeeping.test(name)) await count(name);
    } else if (source.kind === "phoenix") {
      for (const column of columns) if (!Object.hasOwn(table.columns, column)) await count(name, column);
    }
  }
  return { unplaced, unread };
}
