import { resolve } from "node:path";
import { type Caller, type Limits, type Log, ToolError } from "@spangate/core";
import type { Dialect } from "@spangate/sql";
import type { Kysely, RawBuilder, Transaction } from "kysely";
import type { Backend, Connection } from "./backend.ts";
import { describeTable, importAdvice } from "./catalog.ts";
import { ledger, migrate } from "./migrate.ts";
import { toRelation } from "./relation.ts";
import { connectSqlite } from "./sqlite/connect.ts";
import { type Database, type Relations, tables } from "./tables/index.ts";

/** Plain data, so that a worker can be sent it and open the same store. */
export interface StoreLocation {
  /** A file's path, or a `postgres://` URL. */
  readonly db: string;
  /** Where Spangate's own state lives when `db` is a Phoenix database. */
  readonly stateDb?: string;
  /** A PostgreSQL replica for agent SQL. */
  readonly readDb?: string;
  /** The PostgreSQL schema of `db`. */
  readonly schema?: string;
}

export interface StoreOptions extends StoreLocation {
  readonly limits: Limits;
  readonly log: Log;
}

export interface Store extends AsyncDisposable {
  readonly dialect: Dialect;
  /** Whether `db` is a Phoenix database, which is never written. */
  readonly attached: boolean;
  readonly location: StoreLocation;
  readonly db: Kysely<Database>;
  readonly backend: Backend;
  /** For the tables whose origin is `state`. The same as `db` unless attached. */
  readonly state: Kysely<Database>;
  readonly stateBackend: Backend;
  /** `db`, or an error that says that it is attached read-only. */
  writable(): Kysely<Database>;
  /** A transaction on `state` whose commit does not wait for the disk. It survives a crash, but not a power cut. */
  withoutDiskWait<Result>(write: (transaction: Transaction<Database>) => Promise<Result>): Promise<Result>;
  /**
   * A table with its computed columns, and only the rows that the caller may see:
   * `db.selectFrom(store.relation("spans", caller).as("s"))`. A column that an attached database cannot give is null.
   */
  relation<Name extends keyof Relations>(table: Name, caller: Caller): RawBuilder<Relations[Name]>;
  close(): Promise<void>;
}

export function isPostgresUrl(db: string): boolean {
  return /^postgres(ql)?:\/\//.test(db);
}

export async function openStore({ limits: _, log, ...location }: StoreOptions): Promise<Store> {
  const connection: Connection = isPostgresUrl(location.db)
    ? (await import("./postgres/connect.ts")).connectPostgres(location.db, location.schema ?? "public", log)
    : connectSqlite(resolve(location.db), false);
  await migrate(connection, (await connection.listColumns()).has(ledger));
  const { db, backend } = connection;
  const attached = false;
  return {
    dialect: backend.dialect,
    attached,
    location,
    db,
    backend,
    state: db,
    stateBackend: backend,
    writable() {
      if (attached) throw new ToolError("forbidden", "This Phoenix database is attached read-only.", importAdvice);
      return db;
    },
    withoutDiskWait: connection.withoutDiskWait,
    relation: (name, caller) => toRelation(describeTable(name, tables[name], backend, undefined, true), caller),
    close: connection.close,
    [Symbol.asyncDispose]: connection.close,
  };
}
