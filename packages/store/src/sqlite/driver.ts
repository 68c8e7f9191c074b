import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type TransactionSettings,
} from "kysely";
import { quoteName } from "../backend.ts";
import { type SqliteFile, whenFree } from "./file.ts";
import type { SqliteHandle } from "./handle.ts";

/** What Kysely takes for a connection. It borrows a real one for each statement, or for a whole transaction. */
class Session implements DatabaseConnection {
  readonly #file: SqliteFile;
  readonly #mode: Mode;
  #transaction: { handle: SqliteHandle; release(): void } | undefined;

  constructor(file: SqliteFile, mode: Mode) {
    this.#file = file;
    this.#mode = mode;
  }

  async executeQuery<Row>({ sql, parameters, query }: CompiledQuery): Promise<QueryResult<Row>> {
    if (this.#transaction) return this.run(sql, parameters);
    if (query.kind === "SelectQueryNode" || /^\s*select\b/i.test(sql))
      return whenFree(() => this.#file.reader.run(sql, parameters));
    const { handle, release } = await this.#file.takeWriter(this.#mode === "durable");
    return whenFree(() => handle.run<Row>(sql, parameters)).finally(release);
  }

  streamQuery(): never {
    throw new Error("Streaming would hold a snapshot open; read in pages by key instead.");
  }

  run<Row>(sql: string, parameters?: readonly unknown[]): QueryResult<Row> {
    // A full disk rolls the transaction back, after which each further statement would commit by itself.
    if (!this.#transaction?.handle.database.isTransaction) throw new Error("The transaction was rolled back.");
    return this.#transaction.handle.run(sql, parameters);
  }

  async begin({ accessMode }: TransactionSettings): Promise<void> {
    if (accessMode === "read only") {
      const handle = this.#file.connect(true);
      this.#transaction = { handle, release: () => this.#file.disconnect(handle) };
      handle.run("begin");
      return;
    }
    this.#transaction = await this.#file.takeWriter(this.#mode === "durable");
    const { handle } = this.#transaction;
    // A deferred transaction that reads first cannot wait for the lock later: its snapshot would be stale.
    await whenFree(() => handle.run("begin immediate"));
  }

  /** Rolls back whatever was not committed. */
  end(): void {
    const transaction = this.#transaction;
    this.#transaction = undefined;
    try {
      if (transaction?.handle.database.isTransaction) transaction.handle.run("rollback");
    } finally {
      transaction?.release();
    }
  }
}

type Mode = "durable" | "unsynced";

/** The file takes writers in turns itself, so that reads need not queue behind a write that is waiting. */
class ConcurrentAdapter extends SqliteAdapter {
  override get supportsMultipleConnections(): boolean {
    return true;
  }
}

export function sqliteDialect(file: SqliteFile, mode: Mode): Dialect {
  const driver: Driver = {
    init: async () => {},
    destroy: async () => {},
    acquireConnection: async () => new Session(file, mode),
    releaseConnection: async (session: Session) => session.end(),
    beginTransaction: (session: Session, settings) => session.begin(settings),
    async commitTransaction(session: Session) {
      session.run("commit");
      if (mode === "durable") file.afterCommit();
      session.end();
    },
    rollbackTransaction: async (session: Session) => session.end(),
    savepoint: async (session: Session, name) => void session.run(`savepoint ${quoteName(name)}`),
    rollbackToSavepoint: async (session: Session, name) => void session.run(`rollback to ${quoteName(name)}`),
    releaseSavepoint: async (session: Session, name) => void session.run(`release ${quoteName(name)}`),
  };
  return {
    createDriver: () => driver,
    createAdapter: () => new ConcurrentAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  };
}
