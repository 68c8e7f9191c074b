import { sql, type Transaction } from "kysely";
import type { Backend } from "./backend.ts";
import type { Database } from "./tables/index.ts";

function above(used: number, wanted: readonly number[]): number[] {
  let last = used;
  return wanted.map((id) => {
    last = Math.max(id, last + 1);
    return last;
  });
}

/**
 * Row ids for rows that this transaction will insert, given those that they had elsewhere, in rising order. Each keeps
 * its id if the table never reached it. So the order stays, and the id of a deleted row is not given to another.
 */
export async function claimRowids(
  transaction: Transaction<Database>,
  backend: Backend,
  table: string,
  wanted: readonly number[],
  column = "id",
): Promise<number[]> {
  if (wanted.length === 0) return [];
  if (backend.dialect === "sqlite") {
    const { rows } = await sql<{ seq: number }>`select seq from sqlite_sequence where name = ${table}`.execute(
      transaction,
    );
    return above(rows[0]?.seq ?? 0, wanted);
  }
  const name = backend.table(table);
  await sql`lock table ${sql.raw(name)} in share row exclusive mode`.execute(transaction);
  const found = await sql<{ name: string }>`select pg_get_serial_sequence(${name}, ${column}) as name`.execute(
    transaction,
  );
  const sequence = sql.raw(found.rows[0]?.name ?? "");
  const { rows } = await sql<{
    used: number;
  }>`select last_value - (not is_called)::int as used from ${sequence}`.execute(transaction);
  const ids = above(rows[0]?.used ?? 0, wanted);
  // Unlike `setval`, this is undone if the transaction is, which leaves the ids free for the next attempt.
  await sql`alter sequence ${sequence} restart with ${sql.lit((ids.at(-1) as number) + 1)}`.execute(transaction);
  return ids;
}
