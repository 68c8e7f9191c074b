import { ToolError } from "@spangate/core";
import { type Kysely, sql } from "kysely";
import type { Connection } from "./backend.ts";
import { createSchema } from "./migration.ts";
import { migrations } from "./migrations/index.ts";
import type { Database } from "./tables/index.ts";

export const ledger = "spangate_migrations";

export async function pending(connection: Connection, db: Kysely<Database>): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select name from ${sql.raw(connection.backend.table(ledger))}`.execute(
    db,
  );
  const applied = rows.map((row) => row.name);
  const unknown = applied.filter((name) => !Object.hasOwn(migrations, name));
  if (unknown.length > 0) {
    const message = `A newer Spangate wrote this store (migration ${unknown.join(", ")}), so it was left untouched.`;
    throw new ToolError("conflict", message, "Upgrade Spangate, or choose another --db.");
  }
  return Object.keys(migrations).filter((name) => !applied.includes(name));
}

/**
 * Brings the store up to date in one transaction, while other processes that start at that moment wait.
 * Kysely's own migrator runs outside a transaction on SQLite, where two processes would race and a crash leave half.
 */
export async function migrate(connection: Connection, hasLedger: boolean): Promise<void> {
  const { backend, db } = connection;
  if (hasLedger && (await pending(connection, db)).length === 0) return;
  await connection.prepareMigration();
  await db.transaction().execute(async (transaction) => {
    await backend.lock(transaction, "migrations");
    const table = sql.raw(backend.table(ledger));
    await sql`create table if not exists ${table} (name text not null primary key)`.execute(transaction);
    const schema = createSchema(transaction as unknown as Kysely<unknown>, backend);
    for (const name of await pending(connection, transaction)) {
      await migrations[name]?.(schema);
      await sql`insert into ${table} values (${name})`.execute(transaction);
    }
  });
}
