import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { Kysely, sql } from "kysely";
import { type Connection, groupColumns } from "../backend.ts";
import type { Database } from "../tables/index.ts";
import { sqliteBackend } from "./backend.ts";
import { sqliteDialect } from "./driver.ts";
import { SqliteFile, whenFree } from "./file.ts";
import { refreshStatistics } from "./statistics.ts";

/** Opens the file, creating it if need be. Nothing is written to an existing one until a statement asks. */
export function connectSqlite(path: string): Connection {
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Traces hold prompts and the store holds credentials, so only the owner may read it.
    closeSync(openSync(path, "a", 0o600));
  }
  const file = new SqliteFile(path);
  const db = new Kysely<Database>({ dialect: sqliteDialect(file, "durable") });
  const unsynced = new Kysely<Database>({ dialect: sqliteDialect(file, "unsynced") });
  return {
    backend: sqliteBackend,
    db,
    loadExtension: (extension) => file.loadExtension(extension),
    async listColumns(from = db) {
      const { rows } = await sql<{ table: string; column: string }>`
        select m.name as "table", c.name as "column" from sqlite_schema m, pragma_table_xinfo(m.name) c
        where m.type = 'table' and m.name not like 'sqlite%' and m.sql not like 'create virtual%'`.execute(from);
      return groupColumns(rows);
    },
    prepareMigration: async () => void (await sql`pragma journal_mode = wal`.execute(db)),
    withoutDiskWait: (write) => unsynced.transaction().execute(write),
    async refreshStatistics() {
      const { handle, release } = await file.takeWriter(true);
      await whenFree(() => refreshStatistics(handle)).finally(release);
    },
    close: () => file.close(),
  };
}
