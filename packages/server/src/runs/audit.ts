import type { Caller, Limits, Log } from "@spangate/core";
import type { RunOutcome } from "@spangate/sandbox";
import { type Database, insertMany, type Store, time } from "@spangate/store";
import { storableText } from "@spangate/traces";
import type { Insertable, Kysely } from "kysely";
import { createAuditQueue, type Queued } from "./audit-queue.ts";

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

interface Rows {
  readonly run: Insertable<Database["program_runs"]>;
  readonly calls: Insertable<Database["program_calls"]>[];
}

type Entry = Rows & Queued;

const FLUSH_AFTER_MS = 200;
const RETRY_AFTER_MS = 1000;
const FLUSH_AT_BYTES = 256 * 1024;
/** What is held while the database is away, before records are given up. */
const MOST_WAITING_BYTES = 32 * 1024 * 1024;
/** About the memory of a row, apart from its long text. */
const ROW_BYTES = 600;
const MOST_READS_A_RUN = 1000;

/** A copy, since a slice would keep the whole text alive. */
const firstOf = (text: string, length: number): string =>
  text.length <= length ? text : Buffer.from(text.slice(0, length)).toString();

function toRows({ id, startedAt, caller, via, code, outcome }: AuditedRun, limits: Limits): Rows {
  const error = outcome.ok ? undefined : outcome.error;
  return {
    run: {
      id,
      caller_id: caller.id,
      caller: caller.name,
      via,
      code: storableText(firstOf(code, limits.programBytes)),
      outcome: error ? "error" : "ok",
      error_code: error?.code ?? null,
      error_message: error ? storableText(error.message.slice(0, 2000)) : null,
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
            tool: storableText(call.tool.slice(0, 200)),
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

function toEntry(audited: AuditedRun, limits: Limits): Entry {
  const { run, calls } = toRows(audited, limits);
  const texts = [run.code + (run.error_message ?? ""), ...calls.map(({ input }) => input)];
  return {
    id: audited.id,
    run,
    calls,
    bytes: texts.reduce((sum, text) => sum + ROW_BYTES + text.length, 0),
    wrote: calls.some(({ effect, outcome }) => effect && effect !== "read" && outcome !== "not_started"),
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
    unauditedTotal: 0,
  };
  const pruneEvery = Math.min(1000, Math.ceil(limits.auditRuns / 10));
  let sincePrune = pruneEvery;
  const waiting = createAuditQueue<Entry>(MOST_WAITING_BYTES);
  let shownLater = new Map<string, number>();
  let timer: NodeJS.Timeout | undefined;
  let writing = Promise.resolve();
  let nextWrite: Promise<void> | undefined;
  let isFailing = false;

  async function write(): Promise<void> {
    nextWrite = undefined;
    const [batch, shown] = [waiting.takeAll(), shownLater];
    if (batch.length + shown.size === 0) return;
    shownLater = new Map();
    const insert = async (trx: Kysely<Database>): Promise<void> => {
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
      sincePrune += batch.length;
      if (sincePrune < pruneEvery) return;
      sincePrune = 0;
      await prune(trx, limits.auditRuns);
    };
    try {
      await (batch.some(({ wrote }) => wrote)
        ? store.state.transaction().execute(insert)
        : store.withoutDiskWait(insert));
      isFailing = false;
    } catch (error) {
      isFailing = true;
      counts.unauditedTotal += waiting.add([...batch, ...waiting.takeAll()]);
      log.warn(
        { err: error, waiting: waiting.size().runs, dropped: counts.unauditedTotal },
        "the audit trail could not be written",
      );
      flushSoon();
    }
  }

  /** Callers share the next write, or each would wait out every failure ahead of it. */
  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    nextWrite ??= writing.then(write);
    writing = nextWrite;
    return writing;
  }

  function flushSoon(): void {
    timer ??= setTimeout(flush, isFailing ? RETRY_AFTER_MS : FLUSH_AFTER_MS).unref();
  }

  return {
    flush,
    stats: () => ({ ...counts, waitingForAudit: waiting.size().runs }),
    async record(run) {
      const entry = toEntry(run, limits);
      counts[run.outcome.ok ? "okTotal" : "failedTotal"]++;
      counts.callsTotal += entry.run.call_count;
      counts.secondsTotal += entry.run.latency_ms / 1000;
      counts.fetchedBytesTotal += entry.run.bytes_fetched;
      counts.unauditedTotal += waiting.add([entry]);
      if (entry.wrote) await flush();
      else if (!isFailing && waiting.size().bytes >= FLUSH_AT_BYTES) setImmediate(flush);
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
