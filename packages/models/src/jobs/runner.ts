import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { type Caller, defaultLimits, keepsRights, type Limits, type Log, publicError, ToolError } from "@spangate/core";
import type { Store } from "@spangate/store";
import { createChore } from "./chore.ts";
import type { CurrentCaller, Job, JobKind, NewJob, StateDb } from "./job.ts";
import {
  type ClaimedJob,
  claimJob,
  finishJob,
  hasUnfinishedJobs,
  insertJob,
  type Outcome,
  pruneJobs,
  readJob,
  releaseJob,
  renewLeases,
  runStep,
} from "./queue.ts";

export interface JobsOptions {
  readonly store: Store;
  readonly log: Log;
  readonly limits?: Pick<Limits, "finishedJobs">;
  readonly kinds: readonly JobKind[];
  /** The providers that this process has. */
  readonly providers: readonly string[];
  /** Whether this process also takes the jobs that others made. */
  readonly takes: "any" | "own";
  readonly firesSchedules: boolean;
  /** By default nobody's rights ever change. */
  readonly currentCaller?: CurrentCaller;
  /** How long a job stays with a process that shows no sign of life. The queue is looked at ten times as often. */
  readonly leaseMs?: number;
}

export interface Jobs extends AsyncDisposable {
  /** Stores the job and gives its id. `alongside` runs in the same transaction. */
  submit(job: NewJob, alongside?: (transaction: StateDb, id: string) => Promise<unknown>): Promise<string>;
  /** The job, as soon as it has finished or once `waitMs` has passed. A caller sees only its own, admins aside. */
  get(id: string, options: { caller: Caller; waitMs?: number; signal?: AbortSignal }): Promise<Job>;
  /** Leaves a finished job as it is. */
  cancel(id: string, caller: Caller): Promise<Job>;
  /** Resolves when every job that this process made has finished, wherever it ran. */
  ownFinished(signal?: AbortSignal): Promise<void>;
  /** Takes no more jobs, gives those in hand `graceMs` to finish, and hands the rest back to the queue. */
  stop(graceMs?: number): Promise<void>;
}

interface InHand {
  readonly kind: JobKind;
  readonly caller: Caller;
  readonly abort: AbortController;
  readonly done: Promise<void>;
}

/** Counted for each kind, so that jobs which wait for jobs of another kind cannot take all the places. */
const MOST_RUNNING_OF_A_KIND = 16;
const MOST_CRASHES = 5;
const REMOTE_POLL_MS = 200;
const TIDY_MS = 60_000;

export function startJobs(options: JobsOptions): Jobs {
  const { store, log, kinds, providers, takes, firesSchedules, limits = defaultLimits, leaseMs = 10_000 } = options;
  const { currentCaller = async (caller: Caller) => caller } = options;
  const db = store.state;
  const lease = { runner: crypto.randomUUID(), leaseMs };
  const inHand = new Map<string, InHand>();
  const waiters = new Set<() => void>();
  let madeJobs = false;
  let stopped = false;

  const takeJobs = createChore(log, async () => {
    while (!stopped && (takes === "any" || madeJobs)) {
      const held = [...inHand.values()];
      const open = kinds.filter(
        ({ name, mostRunning = MOST_RUNNING_OF_A_KIND }) =>
          held.filter(({ kind }) => kind.name === name).length < mostRunning,
      );
      if (open.length === 0) return;
      const wanted = { kinds: open.map(({ name }) => name), providers, ownOnly: takes === "own" };
      const job = await claimJob(db, lease, { ...wanted, except: [...inHand.keys()] });
      const kind = kinds.find(({ name }) => name === job?.kind);
      if (!job || !kind) return;
      const abort = new AbortController();
      setMaxListeners(0, abort.signal);
      inHand.set(job.id, { kind, caller: job.caller, abort, done: work(kind, job, abort) });
    }
  });

  const keepLeases = createChore(log, async () => {
    const held = [...inHand];
    if (held.length === 0) return;
    const kept = await renewLeases(db, lease, [...inHand.keys()]);
    for (const [id, { kind, caller, abort }] of held) {
      const error = (await lostRights(caller))?.toJSON();
      if (error) await finishJob(db, id, { status: "failed", error }, { kind, runner: lease.runner });
      if (error || !kept.has(id)) abort.abort();
    }
  });

  const fireSchedules = createChore(log, async () => {
    if (!firesSchedules || stopped) return;
    for (const kind of kinds) await kind.fireSchedules?.(new Date(), currentCaller);
  });

  const tidy = createChore(log, async () => {
    if (takes === "own" && !madeJobs) return;
    await pruneJobs(db, limits.finishedJobs);
    for (const kind of kinds) await kind.tidy?.();
  });

  /** A job was allowed on the rights that its owner had then, so it ends with them. */
  async function lostRights(caller: Caller): Promise<ToolError | undefined> {
    if (keepsRights(caller, await currentCaller(caller))) return undefined;
    return new ToolError("forbidden", "The job was stopped: whoever started it was revoked, or now has other rights.");
  }

  async function work(kind: JobKind, job: ClaimedJob, abort: AbortController): Promise<void> {
    try {
      const outcome = await attempt(kind, job, abort.signal);
      if (outcome.status !== "complete" && abort.signal.aborted) await releaseJob(db, lease.runner, job.id);
      else await finishJob(db, job.id, outcome, { kind, runner: lease.runner });
    } catch (error) {
      log.error({ err: error, job: job.id }, "a job's outcome was not stored; it resumes when its lease runs out");
    }
    abort.abort();
    inHand.delete(job.id);
    for (const wake of waiters) wake();
    void takeJobs.run();
  }

  async function attempt(kind: JobKind, job: ClaimedJob, signal: AbortSignal): Promise<Outcome> {
    try {
      if (job.crashes >= MOST_CRASHES) {
        throw new ToolError("internal", `The process that ran this job died ${job.crashes} times, so it was given up.`);
      }
      const { id, input, caller, resumed } = job;
      const checkRights = async (): Promise<void> => {
        const error = await lostRights(caller);
        if (error) throw error;
      };
      const step = <Value>(key: string, once: () => Promise<Value>): Promise<Value> =>
        checkRights().then(() => runStep(db, job, key, once));
      await checkRights();
      return { status: "complete", result: await kind.run({ id, input, caller, resumed, signal, step }) };
    } catch (error) {
      return { status: "failed", error: publicError(error, log).toJSON() };
    }
  }

  /** Reads again whenever a job ends here, and at intervals for those that end elsewhere. */
  async function poll<Value>(
    read: () => Promise<Value>,
    isFinal: (value: Value) => boolean,
    { waitMs, signal }: { waitMs: number; signal?: AbortSignal },
  ): Promise<Value> {
    const deadline = Date.now() + waitMs;
    for (;;) {
      const { promise: woken, resolve: wake } = Promise.withResolvers<void>();
      const timer = setTimeout(wake, Math.max(0, Math.min(REMOTE_POLL_MS, deadline - Date.now())));
      waiters.add(wake);
      try {
        const value = await read();
        if (isFinal(value) || stopped || Date.now() >= deadline) return value;
        await woken;
        signal?.throwIfAborted();
      } finally {
        clearTimeout(timer);
        waiters.delete(wake);
      }
    }
  }

  const timers = [
    setInterval(() => Promise.all([keepLeases.run(), takeJobs.run()]), leaseMs / 10).unref(),
    setInterval(fireSchedules.run, leaseMs / 2).unref(),
    setInterval(tidy.run, TIDY_MS).unref(),
  ];
  void fireSchedules.run().then(takeJobs.run);

  const jobs: Jobs = {
    async submit(job, alongside) {
      const id = await db.transaction().execute(async (transaction) => {
        const inserted = await insertJob(transaction, job, lease.runner);
        await alongside?.(transaction, inserted);
        return inserted;
      });
      madeJobs = true;
      void takeJobs.run();
      return id;
    },
    get: (id, { caller, waitMs = 0, signal }) =>
      poll(
        () => readJob(db, id, caller),
        (job) => job.finished_at !== null,
        { waitMs, signal },
      ),
    async cancel(id, caller) {
      const job = await readJob(db, id, caller);
      const error = { code: "cancelled", message: "The job was cancelled." } as const;
      await finishJob(db, id, { status: "cancelled", error }, { kind: kinds.find(({ name }) => name === job.kind) });
      inHand.get(id)?.abort.abort();
      return readJob(db, id, caller);
    },
    async ownFinished(signal) {
      const unfinished = async (): Promise<boolean> => madeJobs && hasUnfinishedJobs(db, lease.runner);
      await poll(unfinished, (some) => !some, { waitMs: Number.POSITIVE_INFINITY, signal });
    },
    async stop(graceMs = 5000) {
      stopped = true;
      await Promise.all([takeJobs.idle(), fireSchedules.idle()]);
      const allDone = Promise.all([...inHand.values()].map(({ done }) => done));
      await Promise.race([allDone, delay(graceMs, undefined, { ref: false })]);
      for (const { abort } of inHand.values()) abort.abort();
      await allDone;
      for (const timer of timers) clearInterval(timer);
      // A process that lives for less than one interval would otherwise never tidy.
      await Promise.all([keepLeases.idle(), tidy.run()]);
    },
    [Symbol.asyncDispose]: () => jobs.stop(),
  };
  return jobs;
}
