import { setImmediate as yieldTurn } from "node:timers/promises";
import { type Caller, type ErrorBody, seesEveryOwner, ToolError } from "@spangate/core";
import { json, type Time, time } from "@spangate/store";
import type { Job, JobKind, NewJob, StateDb } from "./job.ts";

export interface ClaimedJob {
  readonly id: string;
  readonly kind: string;
  readonly input: unknown;
  readonly caller: Caller;
  /** Tries that ended because their process died or stalled. */
  readonly crashes: number;
  readonly resumed: boolean;
}

export interface Lease {
  readonly runner: string;
  readonly leaseMs: number;
}

export interface Wanted {
  readonly kinds: readonly string[];
  readonly providers: readonly string[];
  readonly ownOnly: boolean;
  readonly except: readonly string[];
}

export type Outcome =
  | { readonly status: "complete"; readonly result: unknown }
  | { readonly status: "failed" | "cancelled"; readonly error: ErrorBody };

const PRUNED_IN_A_TURN = 500;

const fromNow = (ms: number): Time => time(new Date(Date.now() + ms));

/** Adds a job inside the caller's transaction, so that it exists exactly when the change that asked for it does. */
export async function insertJob(transaction: StateDb, job: NewJob, madeBy: string | null = null): Promise<string> {
  const id = crypto.randomUUID();
  await transaction
    .insertInto("jobs")
    .values({
      id,
      kind: job.kind,
      status: "pending",
      input: json(job.input),
      caller: json(job.caller),
      owner_id: job.caller.id,
      made_by: madeBy,
      crashes: 0,
      created_at: time(),
    })
    .execute();
  const needs = [...new Set(job.providers)].map((provider) => ({ job_id: id, provider }));
  if (needs.length > 0) await transaction.insertInto("job_providers").values(needs).execute();
  return id;
}

export async function readJob(db: StateDb, id: string, caller: Caller): Promise<Job> {
  const row = await db
    .selectFrom("jobs")
    .select(["id", "kind", "status", "result", "error", "created_at", "started_at", "finished_at"])
    .where("id", "=", id)
    .$if(!seesEveryOwner(caller), (query) => query.where("owner_id", "=", caller.id))
    .executeTakeFirst();
  if (!row) throw new ToolError("not_found", `You have no job with the id ${id}.`);
  return row;
}

/** Takes the oldest job that is waiting or whose lease has run out. Of several takers, the update lets one win. */
export async function claimJob(db: StateDb, lease: Lease, wanted: Wanted): Promise<ClaimedJob | undefined> {
  for (;;) {
    const now = time();
    const next = await db
      .selectFrom("jobs")
      .select(["id", "status", "crashes", "started_at"])
      .where("finished_at", "is", null)
      .where((job) => job.or([job("status", "=", "pending"), job("lease_until", "<", now)]))
      .where("kind", "in", wanted.kinds)
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom("job_providers")
              .select("provider")
              .whereRef("job_id", "=", "jobs.id")
              .$if(wanted.providers.length > 0, (query) => query.where("provider", "not in", wanted.providers)),
          ),
        ),
      )
      .$if(wanted.ownOnly, (query) => query.where("made_by", "=", lease.runner))
      .$if(wanted.except.length > 0, (query) => query.where("id", "not in", wanted.except))
      .orderBy("created_at")
      .limit(1)
      .executeTakeFirst();
    if (!next) return undefined;

    const claimed = await db
      .updateTable("jobs")
      .set({
        status: "running",
        runner: lease.runner,
        lease_until: fromNow(lease.leaseMs),
        started_at: next.started_at ? undefined : now,
        crashes: next.crashes + (next.status === "running" ? 1 : 0),
      })
      .where("id", "=", next.id)
      .where((job) => job.or([job("status", "=", "pending"), job("lease_until", "<", now)]))
      .returning(["id", "kind", "input", "caller", "crashes"])
      .executeTakeFirst();
    if (claimed) return { ...claimed, resumed: next.started_at !== null };
  }
}

/** Gives those of the jobs that the runner still holds. */
export async function renewLeases(db: StateDb, lease: Lease, ids: readonly string[]): Promise<Set<string>> {
  const rows = await db
    .updateTable("jobs")
    .set({ lease_until: fromNow(lease.leaseMs) })
    .where("id", "in", ids)
    .where("runner", "=", lease.runner)
    .returning("id")
    .execute();
  return new Set(rows.map((row) => row.id));
}

export async function releaseJob(db: StateDb, runner: string, id: string): Promise<void> {
  await db
    .updateTable("jobs")
    .set({ status: "pending", runner: null, lease_until: null })
    .where("id", "=", id)
    .where("runner", "=", runner)
    .execute();
  // A job that was cancelled elsewhere may have stored steps before its runner noticed.
  await dropStepsIfFinished(db, id);
}

/** Does nothing to a job that has finished or, when a runner is named, that it no longer holds. */
export async function finishJob(
  db: StateDb,
  id: string,
  outcome: Outcome,
  { kind, runner }: { kind?: JobKind; runner?: string },
): Promise<void> {
  const detail = outcome.status === "complete" ? { result: json(outcome.result) } : { error: json(outcome.error) };
  await db.transaction().execute(async (transaction) => {
    const finish = transaction
      .updateTable("jobs")
      .set({ status: outcome.status, ...detail, runner: null, lease_until: null, finished_at: time() })
      .where("id", "=", id)
      .where("finished_at", "is", null);
    const finished = await (runner ? finish.where("runner", "=", runner) : finish).returning("id").executeTakeFirst();
    if (finished && outcome.status !== "complete") await kind?.failed?.(transaction, id, outcome.error);
    await dropStepsIfFinished(transaction, id);
  });
}

async function dropStepsIfFinished(db: StateDb, id: string): Promise<void> {
  const finished = db.selectFrom("jobs").select("id").where("id", "=", id).where("finished_at", "is not", null);
  await db.deleteFrom("job_steps").where("job_id", "in", finished).execute();
}

/** Deletes the oldest finished jobs, with their steps, past the number to keep. What they made stays. */
export async function pruneJobs(db: StateDb, keep: number): Promise<void> {
  const surplus = db
    .selectFrom("jobs")
    .select("id")
    .where("finished_at", "is not", null)
    .orderBy("finished_at", "desc")
    .offset(keep)
    .limit(PRUNED_IN_A_TURN);
  while (await surplus.executeTakeFirst()) {
    await db.deleteFrom("jobs").where("id", "in", surplus).execute();
    await yieldTurn();
  }
}

export async function hasUnfinishedJobs(db: StateDb, madeBy: string): Promise<boolean> {
  const job = db.selectFrom("jobs").select("id").where("finished_at", "is", null).where("made_by", "=", madeBy);
  return (await job.limit(1).executeTakeFirst()) !== undefined;
}

export async function runStep<Value>(
  db: StateDb,
  job: ClaimedJob,
  key: string,
  work: () => Promise<Value>,
): Promise<Value> {
  const stored =
    job.resumed &&
    (await db
      .selectFrom("job_steps")
      .select("value")
      .where("job_id", "=", job.id)
      .where("key", "=", key)
      .executeTakeFirst());
  if (stored) return stored.value as Value;
  const value = await work();
  await db
    .insertInto("job_steps")
    .values({ job_id: job.id, key, value: json(value) })
    .onConflict((step) => step.columns(["job_id", "key"]).doNothing())
    .execute();
  return value;
}
