import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "@spangate/core";
import { SqliteHandle } from "./handle.ts";
import { resultCodes, sqliteCode } from "./result-codes.ts";
import { refreshStatistics } from "./statistics.ts";

const busyTimeoutMs = 60_000;
const changesBetweenReviews = 5000;

/**
 * With SQLite's defaults a batch of spans is written several times over: it overflows the page cache, each statement
 * journals to a temporary file, and every commit is followed by a checkpoint of the same index pages.
 */
export const writerPragmas =
  "pragma cache_size = -16000; pragma temp_store = memory; pragma wal_autocheckpoint = 10000; pragma journal_size_limit = 67108864";

/** SQLite's own busy handler would sleep on the event loop, so the waiting is done here. */
export async function whenFree<Result>(attempt: () => Result): Promise<Result> {
  const deadline = performance.now() + busyTimeoutMs;
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      if (sqliteCode(error) !== resultCodes.busy) throw error;
      if (performance.now() > deadline) {
        const message = `Another process has held the database's write lock for ${busyTimeoutMs / 1000} s.`;
        throw new ToolError("unavailable", message, "Try again when it has finished.", { cause: error });
      }
      await sleep(1 + Math.random() * 2);
    }
  }
}

/** A file's connections in this thread: one that reads and never waits, and one that writes, taken in turns. */
export class SqliteFile {
  readonly path: string;
  readonly #extensions = new Set<string>();
  readonly #open = new Set<SqliteHandle>();
  readonly reader: SqliteHandle;
  #writer: SqliteHandle | undefined;
  #durable: boolean | undefined;
  #nextReview = 100;
  #lastTurn: Promise<void> = Promise.resolve();

  constructor(path: string) {
    this.path = path;
    this.reader = this.connect(true);
  }

  connect(readOnly: boolean): SqliteHandle {
    const handle = new SqliteHandle(this.path, readOnly);
    for (const extension of this.#extensions) handle.database.loadExtension(extension);
    this.#open.add(handle);
    return handle;
  }

  disconnect(handle: SqliteHandle): void {
    if (this.#open.delete(handle)) handle.database.close();
  }

  loadExtension(path: string): void {
    if (this.#extensions.has(path)) return;
    this.#extensions.add(path);
    for (const handle of this.#open) handle.database.loadExtension(path);
  }

  /** Waits for the writing connection, which is the caller's until it calls `release`. */
  async takeWriter(durable: boolean): Promise<{ handle: SqliteHandle; release(): void }> {
    const { promise, resolve: release } = Promise.withResolvers<void>();
    const previous = this.#lastTurn;
    this.#lastTurn = promise;
    await previous;
    try {
      this.#writer ??= this.connect(false);
      const handle = this.#writer;
      if (durable !== this.#durable) {
        const level = durable ? "full" : "normal";
        await whenFree(() => handle.database.exec(`pragma synchronous = ${level}; ${writerPragmas}`));
        this.#durable = durable;
      }
      return { handle, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Keeps the planner's statistics in step with the writes. */
  afterCommit(): void {
    const writer = this.#writer;
    if (!writer || writer.database.isTransaction) return;
    const changes = writer.run<{ n: number }>("select total_changes() as n").rows[0]?.n ?? 0;
    if (changes < this.#nextReview) return;
    try {
      refreshStatistics(writer);
      this.#nextReview = changes + changesBetweenReviews;
    } catch {
      // The commit stands, so its caller must not see a failure. The next one tries again.
    }
  }

  async close(): Promise<void> {
    await this.#lastTurn;
    // The writer goes last, since only it can fold the log back into the file.
    for (const handle of this.#open) if (handle !== this.#writer) this.disconnect(handle);
    if (this.#writer) this.disconnect(this.#writer);
  }
}
