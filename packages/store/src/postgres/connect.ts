import { type Log, ToolError } from "@spangate/core";
import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import type pg from "pg";
import { type Connection, groupColumns } from "../backend.ts";
import { deadlocked, referenceGone } from "../lost-race.ts";
import { ledger } from "../migrate.ts";
import type { Database } from "../tables/index.ts";
import { postgresBackend } from "./backend.ts";
import { asOutage, borrow, createPool } from "./pool.ts";

/** PostgreSQL's text cannot hold NUL, and one such character must not lose the rest of a write. */
function storable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(storable);
  return typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value;
}

const lostRaces = new Map([
  ["23503", referenceGone],
  ["40P01", deadlocked],
]);

function forKysely(pool: pg.Pool): PostgresPool {
  return {
    options: pool.options,
    end: () => pool.end(),
    async connect() {
      const client = await borrow(pool);
      let lost = false;
      const query = (text: string, values: readonly unknown[]): Promise<unknown> =>
        client.query(text, values.map(storable)).catch((error) => {
          const outage = asOutage(error);
          lost ||= outage !== undefined;
          throw outage ?? lostRaces.get(error.code)?.(error) ?? error;
        });
      return { query, release: (discard?: boolean) => client.release(discard || lost) } as PostgresPoolClient;
    },
  };
}

/** Every name is qualified with the schema, since a pooler gives no session in which to set a search path. */
export function connectPostgres(url: string, schema: string, log: Log): Connection {
  const backend = postgresBackend(schema);
  const dialect = new PostgresDialect({ pool: forKysely(createPool(url, log, 10)) });
  const db = new Kysely<Database>({ dialect }).withSchema(schema);
  return {
    backend,
    db,
    async listColumns(from = db) {
      const { rows } = await sql<{ table: string; column: string }>`
        select c.relname as "table", a.attname as "column" from pg_catalog.pg_class c
        join pg_catalog.pg_namespace n on n.oid = c.relnamespace
        join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
        where n.nspname = ${schema} and c.relkind in ('r', 'p') order by a.attnum`.execute(from);
      return groupColumns(rows);
    },
    prepareMigration: () =>
      db.transaction().execute(async (transaction) => {
        await backend.lock(transaction, "migrations");
        // `if not exists` needs the right to create schemas even when this one exists.
        const { rows } = await sql`select from pg_catalog.pg_namespace where nspname = ${schema}`.execute(transaction);
        if (rows.length === 0) await transaction.schema.createSchema(schema).execute();
      }),
    withoutDiskWait: (write) =>
      db.transaction().execute(async (transaction) => {
        await sql`set local synchronous_commit = off`.execute(transaction);
        return write(transaction);
      }),
    async refreshStatistics(names) {
      // Vacuuming marks pages as visible to all, without which no index covers a query.
      await sql.raw(`vacuum (analyze) ${names.map(backend.table).join(", ")}`).execute(db);
    },
    close: () => db.destroy(),
  };
}

/** The schema to use when none was named: `public`, unless the database is Phoenix's and keeps its tables elsewhere. */
export async function findSchema(url: string, log: Log): Promise<string> {
  const { db, close } = connectPostgres(url, "public", log);
  const { rows } = await sql<{ name: string }>`
    select schemaname as name from pg_catalog.pg_tables group by 1
    having count(*) filter (where tablename in ('alembic_version', 'spans')) = 2
      or bool_or(schemaname = 'public' and tablename = ${ledger})`
    .execute(db)
    .finally(close);
  const names = rows.map((row) => row.name);
  if (names.includes("public")) return "public";
  if (names.length <= 1) return names[0] ?? "public";
  const message = `Several schemas hold Phoenix's tables: ${names.join(", ")}.`;
  throw new ToolError("invalid_input", message, "Name one by ending the URL with ?schema=NAME.");
}
