import type { Caller, Limits, Log } from "@spangate/core";
import type { RunOutcome } from "@spangate/sandbox";
import { type Database, insertMany, type Store, time } from "@spangate/store";
import type { Insertable, Kysely } from "kysely";

export interface AuditedRun {
  readonly id: string;
  readonly startedAt: number;
  readonly caller: Caller;
  readonly via: Insertable<Database["program_runs"]>["via"];
  readonly code: string;
  readonly outcome: RunOutcome;
}

export interface Audit {
  /** Waits for the disk only when the run could have changed something. Never throws. */
  record(run: AuditedRun): Promise<void>;
  recordShown(runId: string, bytes: number): void;
  flush(): Promise<void>;
  stats(): Record<string, number>;
}

interface Entry {
  readonly run: Insertable<Database["program_runs"]>;
  readonly calls: Insertable<Database["program_calls"]>[];
}

const FLUSH_AFTER_MS = 200;
const FLUSH_AT_RUNS = 200;
/** What is held while the database is away, before the oldest records are given up. */
const MOST_WAITING_RUNS = 2000;
const MOST_READS_A_RUN = 1000;

/** PostgreSQL's text cannot hold NUL. */
const storable = (text: string): string => text.replaceAll("\0", "\ufffd");

function toEntry({ id, startedAt, caller, via, code, outcome }: AuditedRun, limits: Limits): Entry {
  const error = outcome.ok ? undefined : outcome.error;
  return {
    run: {
      id,
      caller_id: caller.id,
      caller: caller.name,
      via,
      code: storable(code.slice(0, limits.programBytes)),
      outcome: error ? "error" : "ok",
      error_code: error?.code ?? null,
      error_message: error ? storable(error.message.slice(0, 2000)) : null,
      start_time: time(new Date(startedAt)),
      latency_ms: outcome.durationMs,
      call_count: outcome.calls.length,
      bytes_fetched: outcome.calls.reduce((sum, call) => sum + call.resultBytes, 0),
      bytes_shown: null,
    },
    calls: outcome.calls.flatMap((call, position) =>
      position >= MOST_READS_A_RUN && (call.effect ?? "read") === "read"
        ? []
        : {
            run_id: id,
            position,
            caller_id: caller.id,
            tool: storable(call.tool.slice(0, 200)),
            effect: call.effect ?? null,
            input: call.input,
            outcome: call.outcome,
            error_code: call.errorCode ?? null,
            start_time: time(new Date(call.startedAt)),
            latency_ms: call.durationMs,
            bytes_fetched: call.resultBytes,
          },
    ),
  };
}

export function createAudit(store: Store, limits: Limits, log: Log): Audit {
  const counts = {
    okTotal: 0,
    failedTotal: 0,
    callsTotal: 0,
    secondsTotal: 0,
    fetchedBytesTotal: 0,
    shownBytesTotal: 0,
  };
  const pruneEvery = Math.min(1000, Math.ceil(limits.auditRuns / 10));
  let sincePrune = pruneEvery;
  let waiting = new Map<string, Entry>();
  let shownLater = new Map<string, number>();
  let timer: NodeJS.Timeout | undefined;
  let writing = Promise.resolve();

  async function write(durable: boolean): Promise<void> {
    const [entries, shown] = [waiting, shownLater];
    if (entries.size + shown.size === 0) return;
    [waiting, shownLater] = [new Map(), new Map()];
    const insert = async (trx: Kysely<Database>): Promise<void> => {
      const batch = [...entries.values()];
      // A commit whose reply was lost is sent again.
      await insertMany(
        trx,
        "program_runs",
        batch.map(({ run }) => run),
        (query) => query.onConflict((row) => row.doNothing()),
      );
      await insertMany(
        trx,
        "program_calls",
        batch.flatMap(({ calls }) => calls),
        (query) => query.onConflict((row) => row.doNothing()),
      );
      for (const [id, bytes_shown] of shown)
        await trx.updateTable("program_runs").set({ bytes_shown }).where("id", "=", id).execute();
      sincePrune += entries.size;
      if (sincePrune < pruneEvery) return;
      sincePrune = 0;
      await prune(trx, limits.auditRuns);
    };
    try {
      await (durable ? store.state.transaction().execute(insert) : store.withoutDiskWait(insert));
    } catch (error) {
      const all = [...entries, ...waiting];
      waiting = new Map(all.slice(-MOST_WAITING_RUNS));
      log.warn(
        { err: error, waiting: waiting.size, dropped: all.length - waiting.size },
        "the audit trail could not be written",
      );
    }
  }

  function flush(durable = false): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    writing = writing.then(() => write(durable));
    return writing;
  }

  function flushSoon(): void {
    timer ??= setTimeout(flush, FLUSH_AFTER_MS).unref();
  }

  return {
    flush: () => flush(),
    stats: () => ({ ...counts, waitingForAudit: waiting.size }),
    async record(run) {
      const entry = toEntry(run, limits);
      counts[run.outcome.ok ? "okTotal" : "failedTotal"]++;
      counts.callsTotal += entry.run.call_count;
      counts.secondsTotal += entry.run.latency_ms / 1000;
      counts.fetchedBytesTotal += entry.run.bytes_fetched;
      if (waiting.size === FLUSH_AT_RUNS) setImmediate(flush);
      waiting.set(run.id, entry);
      if (entry.calls.some(({ effect, outcome }) => effect && effect !== "read" && outcome !== "not_started"))
        await flush(true);
      else flushSoon();
    },
    recordShown(runId, bytes) {
      counts.shownBytesTotal += bytes;
      const entry = waiting.get(runId);
      if (entry) entry.run.bytes_shown = bytes;
      else shownLater.set(runId, bytes);
      flushSoon();
    },
  };
}

async function prune(db: Kysely<Database>, mostRuns: number): Promise<void> {
  const newestToGo = await db
    .selectFrom("program_runs")
    .select(["id", "start_time"])
    .orderBy("id", "desc")
    .limit(1)
    .offset(mostRuns)
    .executeTakeFirst();
  if (!newestToGo) return;
  await db.deleteFrom("program_runs").where("id", "<=", newestToGo.id).execute();
  await db
    .deleteFrom("approvals")
    .where("created_at", "<=", time(newestToGo.start_time))
    .where("status", "!=", "pending")
    .execute();
}
