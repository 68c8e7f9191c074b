import { setTimeout } from "node:timers/promises";
import { type Expression, type SqlBool, type Store, sql } from "@spangate/store";
import { shrinkSessions } from "./sessions.ts";
import { type Writing, writing } from "./writing.ts";

/** A transaction deletes whole traces, and stops at the first of these. */
const BATCH_TRACES = 100;
const BATCH_SPANS = 1000;

export interface Deleted {
  traces: number;
  spans: number;
}

async function deleteBatch(change: Writing, which: Expression<SqlBool>): Promise<Deleted> {
  const { db, backend } = change;
  const candidates = await db
    .selectFrom("traces as t")
    .select(["t.id", "t.project_session_rowid"])
    .select(
      sql.raw<number>(`(select count(*) from ${backend.table("spans")} s where s.trace_rowid = t.id)`).as("spans"),
    )
    .where(which)
    .limit(BATCH_TRACES)
    .execute();
  let spans = 0;
  const batch = candidates.filter((trace) => {
    if (spans >= BATCH_SPANS) return false;
    spans += trace.spans;
    return true;
  });
  if (batch.length > 0)
    await db
      .deleteFrom("traces")
      .where(
        backend.isAnyOf(
          sql.ref("id"),
          batch.map(({ id }) => id),
        ),
      )
      .execute();
  await shrinkSessions(
    change,
    batch.map((trace) => trace.project_session_rowid),
  );
  return { traces: batch.length, spans };
}

/**
 * Deletes the traces `t` that match, with all that hangs from them, in small transactions.
 * `last` runs in the transaction that finds none left, so that no trace can arrive in between.
 */
export async function deleteTracesWhere(
  store: Store,
  which: Expression<SqlBool>,
  signal: AbortSignal,
  last?: (db: Writing["db"]) => Promise<unknown>,
): Promise<Deleted> {
  const deleted = { traces: 0, spans: 0 };
  for (;;) {
    const started = performance.now();
    const batch = await writing({ db: store.writable(), backend: store.backend }, async (change) => {
      const gone = await deleteBatch(change, which);
      if (gone.traces === 0) await last?.(change.db);
      return gone;
    });
    if (batch.traces === 0) return deleted;
    deleted.traces += batch.traces;
    deleted.spans += batch.spans;
    // SQLite's writers poll for the lock, so they get their turn only if it stays free for a while.
    await setTimeout(Math.min(performance.now() - started, 50), undefined, { signal });
  }
}
