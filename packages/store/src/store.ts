import { type Caller, type Limits, type Log, ToolError } from "@spangate/core";
import type { CatalogTable, Dialect } from "@spangate/sql";
import { type Kysely, type RawBuilder, sql, type Transaction } from "kysely";
import { attachedError, refuseWrites } from "./attach.ts";
import type { Backend } from "./backend.ts";
import { describeTable, describeTables, importAdvice } from "./catalog.ts";
import { type DatabaseAddress, type OpenDatabase, openDatabase } from "./open-database.ts";
import { type AgentSql, createAgentSql, type Source } from "./query/agent-sql.ts";
import { toRelation } from "./relation.ts";
import type { Table } from "./table.ts";
import { type Database, type Relations, tables } from "./tables/index.ts";

/** Plain data, so that a worker can be sent it and open the same store. */
export interface StoreLocation extends DatabaseAddress {
  /** Where Spangate's own state lives when `db` is a Phoenix database. */
  readonly stateDb?: string;
}

export interface StoreOptions extends StoreLocation {
  readonly limits: Limits;
  readonly log: Log;
}

export interface Store extends AgentSql, AsyncDisposable {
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
  /** Throws `unavailable` unless every database answers, the read replica included. */
  ping(): Promise<void>;
  /** Makes an extension, such as sqlite-vec, available to `db` and `state`, but not to agent SQL. */
  loadSqliteExtension(path: string): void;
  /** Brings the planner's statistics up to date now, which is worth doing after a bulk load. */
  refreshStatistics(): Promise<void>;
  close(): Promise<void>;
}

async function openState(stateDb: string | undefined, limits: Limits, log: Log): Promise<OpenDatabase> {
  const state = stateDb === undefined ? undefined : await openDatabase({ db: stateDb }, limits, log);
  if (state && !state.phoenix) return state;
  await state?.close();
  const message = "A Phoenix database is attached read-only, so Spangate needs a database of its own for its state.";
  throw new ToolError("invalid_input", message, "Give --state-db a path or URL that is not Phoenix's.");
}

function toSource(database: OpenDatabase, holds: (table: Table, name: string) => boolean): Source {
  return { ...database, tables: describeTables(database.backend, database.phoenix, holds) };
}

export async function openStore({ limits, log, stateDb, ...address }: StoreOptions): Promise<Store> {
  const main = await openDatabase(address, limits, log);
  const { phoenix, backend } = main;
  const attached = phoenix !== undefined;
  const state = attached
    ? await openState(stateDb, limits, log).catch((error) => main.close().then(() => Promise.reject(error)))
    : main;
  const db = attached ? main.db.withPlugin(refuseWrites) : main.db;
  const inMain = (table: Table, name: string): boolean => !phoenix || (table.origin === "phoenix" && phoenix.has(name));
  const stateSource = attached ? toSource(state, (table) => table.origin === "state") : undefined;
  const agentSql = createAgentSql(toSource(main, inMain), stateSource, limits);
  const databases = [...new Set([main, state])];

  const relations = new Map<string, CatalogTable>();
  function describe(name: keyof Relations): CatalogTable {
    const table: Table = tables[name];
    if (table.origin === "state") return describeTable(name, table, state.backend, undefined, true);
    if (inMain(table, name)) return describeTable(name, table, backend, phoenix, true);
    throw new ToolError("not_found", `The attached Phoenix database has no table ${name}.`, importAdvice);
  }

  let closing: Promise<unknown> | undefined;
  async function close(): Promise<void> {
    // The workers go first, so that the last connection can fold SQLite's log back into the file.
    closing ??= agentSql.close().then(() => Promise.all(databases.map((database) => database.close())));
    await closing;
  }

  return {
    ...agentSql,
    dialect: backend.dialect,
    attached,
    location: { ...main.address, stateDb: attached ? state.address.db : stateDb },
    db,
    backend,
    state: state.db,
    stateBackend: state.backend,
    writable() {
      if (attached) throw attachedError();
      return db;
    },
    withoutDiskWait: state.withoutDiskWait,
    relation(name, caller) {
      const table = relations.get(name) ?? describe(name);
      relations.set(name, table);
      const home = tables[name].origin === "state" ? state : main;
      return toRelation(home.backend.dialect, table, caller);
    },
    async ping() {
      const answers = databases.map((database) => sql`select 1`.execute(database.db));
      await inTime(Promise.all([...answers, address.readDb && agentSql.pingEngine()]));
    },
    loadSqliteExtension(path) {
      for (const database of databases) database.loadExtension?.(path);
    },
    refreshStatistics: async () => (attached ? undefined : main.refreshStatistics(Object.keys(tables))),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** A host that has vanished does not refuse a connection: it stays silent. */
async function inTime(answers: Promise<unknown>): Promise<void> {
  const { promise: late, reject } = Promise.withResolvers();
  const timer = setTimeout(() => reject(new ToolError("unavailable", "The database did not answer in 5 s.")), 5000);
  await Promise.race([answers, late]).finally(() => clearTimeout(timer));
}
