import type { Insertable, InsertQueryBuilder, InsertResult, Kysely } from "kysely";
import type { Database } from "./tables/index.ts";

/** Under SQLite's 32,766 and PostgreSQL's 65,535, with room for a conflict clause. */
const maxParameters = 30_000;
const maxRows = 500;

/**
 * Inserts any number of rows, in as many statements as the parameter limits ask. Use a transaction to make it atomic.
 * `finish` may add `onConflict` and `returning`; the returned rows of all statements come back together.
 */
export async function insertMany<Name extends keyof Database, Row = InsertResult>(
  db: Kysely<Database>,
  table: Name,
  rows: readonly Insertable<Database[Name]>[],
  finish?: (insert: InsertQueryBuilder<Database, Name, InsertResult>) => { execute(): Promise<Row[]> },
): Promise<Row[]> {
  const width = rows.reduce((most, row) => Math.max(most, Object.keys(row).length), 1);
  const size = Math.min(maxRows, Math.floor(maxParameters / width));
  const returned: Row[] = [];
  for (let start = 0; start < rows.length; start += size) {
    const insert = db.insertInto(table).values(rows.slice(start, start + size) as never);
    returned.push(...((await (finish ? finish(insert) : insert).execute()) as Row[]));
  }
  return returned;
}
