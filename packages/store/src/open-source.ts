import { realpath } from "node:fs/promises";
import { type Limits, type Log, messageOf, ToolError } from "@spangate/core";
import { sql } from "kysely";
import { assertAttachable, isPhoenix } from "./attach.ts";
import type { Connection } from "./backend.ts";
import { ledger, pending } from "./migrate.ts";
import { connect, type DatabaseAddress, isPostgresUrl } from "./open-database.ts";

/** A database to copy from. Nothing is created in it or migrated. */
export interface SourceDatabase extends Pick<Connection, "db" | "backend">, AsyncDisposable {
  readonly kind: "phoenix" | "spangate";
  /** The columns of each table that it has. */
  readonly columns: ReadonlyMap<string, readonly string[]>;
  /** Names it in a message, without its credentials. */
  readonly label: string;
  /** Reads one snapshot, unless holding it would stop the database's writers. Each statement then stands alone. */
  reading(read: (db: Connection["db"]) => Promise<void>): Promise<void>;
  /** Whether the address is another spelling of this database's. */
  isAt(address: DatabaseAddress): Promise<boolean>;
}

async function labelOf({ db, schema }: DatabaseAddress): Promise<string> {
  if (!isPostgresUrl(db)) return realpath(db);
  // Whatever lies before the last `@` may be part of a password, even if it holds a `/` or a `?`.
  const server = db.replace(/[?&]password=.*/s, "").replace(/^[^:]*:\/\/(.*@)?/s, "");
  return `postgres://${server.split("?")[0]}?schema=${schema}`;
}

async function kindOf(
  source: Connection,
  columns: Map<string, string[]>,
  label: string,
): Promise<"phoenix" | "spangate"> {
  if (isPhoenix(columns)) {
    assertAttachable(columns);
    return "phoenix";
  }
  if (!columns.has(ledger)) {
    const hint =
      source.backend.dialect === "postgres" ? "Name its schema by ending the URL with ?schema=NAME." : undefined;
    throw new ToolError("invalid_input", `${label} is neither a Phoenix database nor a Spangate store.`, hint);
  }
  if ((await pending(source, source.db)).length === 0) return "spangate";
  const hint = 'Upgrade it by opening it once, as with `spangate sql --db SOURCE "SELECT 1"`, then import it.';
  throw new ToolError("conflict", `An older Spangate wrote ${label}, and an import never changes its source.`, hint);
}

/** Outside WAL mode, SQLite lets nobody commit while somebody reads. */
async function readersBlock({ db, backend }: Connection): Promise<boolean> {
  if (backend.dialect !== "sqlite") return false;
  const { rows } = await sql<{ journal_mode: string }>`select journal_mode from pragma_journal_mode`.execute(db);
  return rows[0]?.journal_mode !== "wal";
}

export async function openSource(db: string, limits: Limits, log: Log): Promise<SourceDatabase> {
  let connected: Awaited<ReturnType<typeof connect>> | undefined;
  try {
    // Resolving the path fails for a missing file, which connecting would create.
    connected = await connect({ db: isPostgresUrl(db) ? db : await realpath(db) }, limits, log);
    const label = await labelOf(connected.address);
    const columns = await connected.listColumns();
    const kind = await kindOf(connected, columns, label);
    const reader = connected.db;
    const snapshot = reader.transaction().setAccessMode("read only").setIsolationLevel("repeatable read");
    const blocks = await readersBlock(connected);
    return {
      db: reader,
      backend: connected.backend,
      kind,
      columns,
      label,
      reading: (read) => (blocks ? read(reader) : snapshot.execute(read)),
      isAt: async (address) => (await labelOf(address)) === label,
      [Symbol.asyncDispose]: connected.close,
    };
  } catch (error) {
    await connected?.close();
    if (error instanceof ToolError) throw error;
    const message = `Cannot read ${isPostgresUrl(db) ? "the PostgreSQL database" : db}: ${messageOf(error)}.`;
    throw new ToolError("invalid_input", message);
  }
}
