import type { Database, Kysely } from "@spangate/store";

/** The store's main database, or a transaction on it. */
export type Db = Kysely<Database>;

// Large, because PostgreSQL scans a whole table for each batch until it has analysed that table.
const BATCH_ROWS = 20_000;

/** The rows that `run` gives for each slice of a list, in order, within both databases' limits on parameters. */
export async function inBatches<Item, Row>(
  items: readonly Item[],
  run: (batch: Item[]) => Promise<Row[]>,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (let start = 0; start < items.length; start += BATCH_ROWS) {
    for (const row of await run(items.slice(start, start + BATCH_ROWS))) rows.push(row);
  }
  return rows;
}
