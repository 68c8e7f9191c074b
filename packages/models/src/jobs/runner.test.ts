import { type Caller, localCaller, ToolError } from "@spangate/core";
import { time } from "@spangate/store";
import { backends, openTestStore, silentLog } from "@spangate/store/testing";
import { describe, expect, test, vi } from "vitest";
import type { JobKind, RunningJob } from "./job.ts";
import { type Jobs, type JobsOptions, startJobs } from "./runner.ts";

const caller = localCaller;
const job = { kind: "work", input: null, caller };

const start = (store: JobsOptions["store"], run: JobKind["run"], options?: Partial<JobsOptions>) =>
  startJobs({
    store,
    log: silentLog,
    kinds: [{ name: "work", run }],
    providers: [],
    takes: "any",
    firesSchedules: false,
    ...options,
  });

const finished = (jobs: Jobs, id: string) => jobs.get(id, { caller, waitMs: 30_000 });

const untilAborted = ({ signal }: RunningJob<unknown>) =>
  new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
  });

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

describe.each(backends)("the job queue on %s", (backend) => {
  test("a new job starts without waiting for a look at the queue, with its input and its caller", async () => {
    await using store = await openTestStore(backend);
    await using jobs = start(store, async ({ input, caller }) => ({ input, caller }), { leaseMs: 1e9 });
    const member: Caller = { id: "m", name: "m", role: "member", projects: ["a"] };
    const id = await jobs.submit({ ...job, input: { n: 1 }, caller: member });
    expect(await finished(jobs, id)).toMatchObject({ status: "complete", result: { input: { n: 1 }, caller: member } });
  });

  test("only the newest finished jobs are kept, and every unfinished one", async () => {
    await using store = await openTestStore(backend);
    await using jobs = start(store, ({ step }) => step("one", async () => 1), { limits: { finishedJobs: 1 } });
    const waiting = await jobs.submit({ ...job, providers: ["elsewhere"] });
    const old = await finished(jobs, await jobs.submit(job));
    await store.state
      .updateTable("jobs")
      .set({ finished_at: time("2020-01-01") })
      .where("id", "=", old.id)
      .execute();
    const recent = await finished(jobs, await jobs.submit(job));
    await jobs.stop();
    const kept = await store.state.selectFrom("jobs").select("id").execute();
    expect(kept.map(({ id }) => id).sort()).toEqual([waiting, recent.id].sort());
    expect(await store.state.selectFrom("job_steps").selectAll().execute()).toEqual([]);
  });

  test("a job stops when its owner's rights change, and does not start once the owner is revoked", async () => {
    await using store = await openTestStore(backend);
    let owner: Caller | undefined = caller;
    const run = vi.fn(untilAborted);
    await using jobs = start(store, run, { currentCaller: async () => owner, leaseMs: 1000 });
    const running = await jobs.submit(job);
    await eventually(() => expect(run).toHaveBeenCalled());
    owner = { ...caller, projects: ["a"] };
    const stopped = { status: "failed", error: { code: "forbidden" } };
    expect(await finished(jobs, running)).toMatchObject(stopped);
    await eventually(() => expect(run.mock.calls[0][0].signal.aborted).toBe(true));
    owner = undefined;
    expect(await finished(jobs, await jobs.submit(job))).toMatchObject(stopped);
    expect(run).toHaveBeenCalledOnce();
  });

  test("a failure keeps a ToolError's words and hides any other's", async () => {
    await using store = await openTestStore(backend);
    await using jobs = start(store, async ({ input }) => {
      throw input ? new ToolError("limit", "Too big.", "Shrink it.") : new Error("secret");
    });
    const told = await finished(jobs, await jobs.submit({ ...job, input: true }));
    const hidden = await finished(jobs, await jobs.submit(job));
    expect(told).toMatchObject({ status: "failed", error: { code: "limit", message: "Too big.", hint: "Shrink it." } });
    expect(hidden.error?.code).toBe("internal");
    expect(JSON.stringify(hidden)).not.toContain("secret");
  });

  test("several runners run each job once", async () => {
    await using store = await openTestStore(backend);
    const ran: string[] = [];
    const run = async ({ id }: RunningJob<unknown>) => ran.push(id);
    await using first = start(store, run);
    await using second = start(store, run);
    const ids = await Promise.all(Array.from({ length: 40 }, (_, n) => (n % 2 ? first : second).submit(job)));
    await Promise.all([first.ownFinished(), second.ownFinished()]);
    expect(ran.toSorted()).toEqual(ids.toSorted());
  });

  test("a job waits for a process that has all its providers and takes others' jobs", async () => {
    await using store = await openTestStore(backend);
    await using lacking = start(store, async () => "lacking", { providers: ["a"] });
    await using own = start(store, async () => "own", { providers: ["a", "b"], takes: "own" });
    const id = await lacking.submit({ ...job, providers: ["a", "b"] });
    await lacking.get(await lacking.submit(job), { caller, waitMs: 30_000 });
    await own.submit({ ...job, providers: ["b"] });
    await own.ownFinished();
    expect((await own.get(id, { caller })).status).toBe("pending");

    await using able = start(store, async () => "able", { providers: ["a", "b"] });
    expect((await finished(able, id)).result).toBe("able");
  });

  test("a stopped runner hands its job back, and the next one repeats no finished step", async () => {
    await using store = await openTestStore(backend);
    const paid = vi.fn(async () => ({ answer: 42 }));
    const waiting = vi.fn(untilAborted);
    const first = start(store, async (running) => [await running.step("pay", paid), await waiting(running)]);
    const id = await first.submit(job);
    await eventually(() => expect(waiting).toHaveBeenCalled());
    await first.stop(0);
    expect((await first.get(id, { caller })).status).toBe("pending");

    await using second = start(store, async ({ step, resumed }) => [await step("pay", paid), resumed]);
    expect((await finished(second, id)).result).toEqual([{ answer: 42 }, true]);
    expect(paid).toHaveBeenCalledOnce();
    expect(await store.state.selectFrom("job_steps").selectAll().execute()).toEqual([]);
  });

  test("a runner whose lease ran out cannot overwrite its successor's result", async () => {
    await using store = await openTestStore(backend);
    const stall = Promise.withResolvers<string>();
    const run = vi.fn(() => stall.promise);
    const stalled = start(store, run, { leaseMs: 1e9 });
    const id = await stalled.submit(job);
    await eventually(() => expect(run).toHaveBeenCalled());
    await store.state
      .updateTable("jobs")
      .set({ lease_until: time("2020-01-01") })
      .execute();

    await using successor = start(store, async () => "new");
    await finished(successor, id);
    stall.resolve("old");
    await stalled.stop();
    expect((await finished(successor, id)).result).toBe("new");
  });

  test("a job that keeps killing its process is given up", async () => {
    await using store = await openTestStore(backend);
    await using maker = start(store, async () => "ran", { kinds: [] });
    const id = await maker.submit(job);
    await store.state
      .updateTable("jobs")
      .set({ status: "running", crashes: 4, lease_until: time("2020-01-01") })
      .execute();
    await using jobs = start(store, async () => "ran");
    expect(await finished(jobs, id)).toMatchObject({
      status: "failed",
      error: { message: expect.stringContaining("died 5 times") },
    });
  });

  test("cancelling stops a job that runs in another process", async () => {
    await using store = await openTestStore(backend);
    const run = vi.fn(untilAborted);
    await using worker = start(store, run, { leaseMs: 1000 });
    await using other = start(store, run, { takes: "own" });
    const id = await worker.submit(job);
    await eventually(() => expect(run).toHaveBeenCalled());
    expect((await other.cancel(id, caller)).status).toBe("cancelled");
    await eventually(() => expect(run.mock.calls[0]?.[0].signal.aborted).toBe(true));
    await worker.stop();
    expect((await finished(other, id)).status).toBe("cancelled");
  });

  test("only its owner and admins see or cancel a job", async () => {
    await using store = await openTestStore(backend);
    await using jobs = start(store, async () => "done");
    const owner: Caller = { id: "a", name: "a", role: "member", projects: null };
    const stranger = { ...owner, id: "b" };
    const id = await jobs.submit({ ...job, caller: owner });
    await expect(jobs.get(id, { caller: stranger })).rejects.toMatchObject({ code: "not_found" });
    await expect(jobs.cancel(id, stranger)).rejects.toMatchObject({ code: "not_found" });
    await finished(jobs, id);
    expect((await jobs.cancel(id, owner)).status).toBe("complete");
  });
});
