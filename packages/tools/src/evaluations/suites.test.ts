import { type Store, time } from "@spangate/store";
import { backends, openTestPhoenix, openTestStore } from "@spangate/store/testing";
import { describe, expect, test, vi } from "vitest";
import { nextSlot } from "./schedules.ts";
import { openEvaluations, startReplica } from "./testing/replicas.ts";

const suite = { name: "capitals", prompt: "Capital of France?", models: { local: ["small", "large"] } };

test.each([
  ["hourly", "2026-03-08T09:59:59Z", "2026-03-08T10:00"],
  ["hourly", "2026-03-08T10:00:00Z", "2026-03-08T11:00"],
  ["4x_daily", "2026-03-08T06:00:01Z", "2026-03-08T12:00"],
  ["daily", "2026-12-31T23:00:00Z", "2027-01-01T00:00"],
  ["manual", "2026-03-08T10:00:00Z", undefined],
] as const)("the %s slot after %s is %s", (schedule, now, slot) => {
  expect(nextSlot(schedule, new Date(now))?.iso.slice(0, 16)).toBe(slot);
});

describe.each(backends)("benchmark suites on %s", (backend) => {
  test("thresholds give each model a pass or a fail, and an update counts from the next run", async () => {
    const script = ({ model }: { model: string }) => ({
      text: model === "small" ? "Lyon" : "Paris",
      usage: { input: 1000, output: 500 },
    });
    await using app = await openEvaluations(backend, { script });
    const thresholds = { quality_score: { min: 80 }, cost_usd: { max: 0.01 }, latency_ms: { max: 60_000 } };
    const created = await app.call("createBenchmark", { ...suite, expected_output: "Paris", thresholds });
    const { suite_id } = created;
    expect(created).toMatchObject({ schedule: "manual", next_run_at: null, last_run_at: null });
    expect(await app.call("getBenchmark", { suite_id })).toEqual(created);

    const first = await app.finish("triggerBenchmarkRun", { suite_id });
    expect(first).toMatchObject({
      passed: false,
      triggered_by: "manual",
      results: [
        { passed: false, failures: ["quality_score 0 is below 80"] },
        { passed: false, failures: ["cost_usd 0.02 is above 0.01"] },
      ],
    });

    const change = { models: { local: "large" }, thresholds: { quality_score: { min: 100 }, cost_usd: { max: 0.02 } } };
    expect(await app.call("updateBenchmark", { suite_id, ...change })).toEqual({
      ...created,
      ...change,
      last_run_at: first.created_at,
    });
    const second = await app.finish("triggerBenchmarkRun", { suite_id });
    expect(await app.call("listBenchmarkRuns", { suite_id })).toMatchObject([
      { run_id: second.run_id, passed: true, results: [{ model: "large", quality_score: 100, passed: true }] },
      { run_id: first.run_id, passed: false, thresholds },
    ]);
    expect(await app.call("getBenchmarkRun", { run_id: first.run_id })).toEqual(first);
    expect(await app.call("listBenchmarks")).toMatchObject([
      { suite_id, name: "capitals", last_run_at: second.created_at },
    ]);
  });

  test("a model that fails, or whose judge does, does not pass; the judge outlasts a change of models", async () => {
    await using app = await openEvaluations(backend, {
      script: ({ model }) => (model === "small" ? { status: 500 } : "Paris"),
    });
    const { rubric_id } = await app.call("createRubric", { name: "any", criteria: "Is right" });
    const { suite_id } = await app.call("createBenchmark", {
      ...suite,
      rubric_id,
      thresholds: { quality_score: { min: 0 } },
    });
    await app.call("updateBenchmark", { suite_id, models: { local: ["large", "small"] } });
    expect((await app.finish("triggerBenchmarkRun", { suite_id })).results).toMatchObject([
      { passed: false, scored_by: "local:small", failures: ["quality_score is missing"] },
      { passed: false, failures: ["the model gave no answer"] },
    ]);
  });

  test("runs outlive their suite, and a deleted run leaves no copy in its job", async () => {
    await using app = await openEvaluations(backend);
    const { suite_id } = await app.call("createBenchmark", suite);
    const kept = await app.finish("triggerBenchmarkRun", { suite_id });
    const { run_id } = await app.finish("triggerBenchmarkRun", { suite_id });
    await app.call("deleteBenchmarkRun", { run_id });
    await app.call("deleteBenchmark", { suite_id });

    expect(await app.call("listBenchmarkRuns", { suite_id })).toMatchObject([{ run_id: kept.run_id }]);
    expect(await app.store.state.selectFrom("model_results").select("run_id").distinct().execute()).toEqual([
      { run_id: kept.run_id },
    ]);
    for (const [tool, input] of [
      ["getBenchmark", { suite_id }],
      ["deleteBenchmark", { suite_id }],
      ["triggerBenchmarkRun", { suite_id }],
      ["listBenchmarkRuns", { suite_id: "none" }],
      ["getBenchmarkRun", { run_id }],
      ["deleteBenchmarkRun", { run_id }],
      ["pollJob", { job_id: run_id }],
    ] as const) {
      await expect(app.call(tool, input)).rejects.toMatchObject({ code: "not_found" });
    }
  });

  test("a suite that could not work is refused, and so is a change to its prompt", async () => {
    await using app = await openEvaluations(backend);
    const { suite_id } = await app.call("createBenchmark", suite);
    const unscored = { thresholds: { quality_score: { min: 80 } } };
    await expect(app.call("createBenchmark", { ...suite, ...unscored })).rejects.toThrow("nothing to score");
    await expect(app.call("updateBenchmark", { suite_id, ...unscored })).rejects.toThrow("nothing to score");
    await expect(app.call("createBenchmark", { ...suite, schedule: "weekly" })).rejects.toThrow("4x_daily");
    await expect(app.call("updateBenchmark", { suite_id, models: { local: "none" } })).rejects.toThrow("No price");
    await expect(app.call("updateBenchmark", { suite_id, prompt: "New" })).rejects.toThrow('no parameter "prompt"');
    await expect(app.call("listBenchmarkRuns", { suite_id, limit: 201 })).rejects.toThrow("200");
  });

  test("with a Phoenix database attached, suites, jobs and spans live in the state database", async () => {
    await using source = await openTestStore(backend);
    await using store = await openTestPhoenix(source);
    await using app = await openEvaluations(store, { script: () => "Paris" });
    const { suite_id } = await app.call("createBenchmark", { ...suite, expected_output: "Paris" });
    const { run_id } = await app.finish("triggerBenchmarkRun", { suite_id });
    expect(await app.call("listBenchmarkRuns", { suite_id })).toMatchObject([{ run_id, passed: true }]);
    expect(await store.state.selectFrom("span_annotations").select("score").execute()).toEqual([
      { score: 100 },
      { score: 100 },
    ]);
    expect(await store.db.selectFrom("spans").select("id").execute()).toEqual([]);
    await expect(app.call("runExperiment", { prompt_identifier: "a", dataset_name: "b" })).rejects.toThrow("read-only");
  });

  const missSlots = (store: Store) =>
    store.state
      .updateTable("benchmark_suites")
      .set({ next_run_at: time("2020-01-01") })
      .execute();
  const jobCount = async (store: Store) => (await store.state.selectFrom("jobs").select("id").execute()).length;

  test("after downtime, several replicas fire a schedule once", async () => {
    await using app = await openEvaluations(backend);
    const { suite_id } = await app.call("createBenchmark", { ...suite, schedule: "daily" });
    await missSlots(app.store);
    const replicas = [1, 2, 3].map(() => startReplica(app.store, app.server, { firesSchedules: true }));
    await vi.waitFor(async () => expect(await app.call("listBenchmarkRuns", { suite_id })).not.toEqual([]), 30_000);
    await Promise.all(replicas.map(({ jobs }) => jobs.stop()));

    expect(await app.call("listBenchmarkRuns", { suite_id })).toMatchObject([{ triggered_by: "schedule" }]);
    expect(await jobCount(app.store)).toBe(1);
    expect(app.server.requests).toHaveLength(2);
    expect(Date.parse((await app.call("getBenchmark", { suite_id })).next_run_at)).toBeGreaterThan(Date.now());
  });

  test("a slot passes with no run while the suite's creator could not start one", async () => {
    await using app = await openEvaluations(backend);
    const { suite_id } = await app.call("createBenchmark", { ...suite, schedule: "hourly" });
    for (const change of [undefined, { role: "viewer" }, { projects: ["a"] }]) {
      await missSlots(app.store);
      const currentCaller = async (creator) => change && { ...creator, ...change };
      const replica = startReplica(app.store, app.server, { firesSchedules: true, currentCaller });
      await replica.call("listBenchmarks");
      await replica.jobs.stop();
      expect(await jobCount(app.store)).toBe(0);
      expect(Date.parse((await app.call("getBenchmark", { suite_id })).next_run_at)).toBeGreaterThan(Date.now());
    }
  });

  test("a slot waits for a process that fires schedules and has the suite's providers", async () => {
    await using app = await openEvaluations(backend);
    await app.call("createBenchmark", { ...suite, schedule: "hourly" });
    await missSlots(app.store);
    for (const options of [{}, { firesSchedules: true, providers: {} }]) {
      await using replica = startReplica(app.store, app.server, options);
      await replica.call("listBenchmarks");
    }
    expect(await jobCount(app.store)).toBe(0);
    {
      await using replica = startReplica(app.store, app.server, { firesSchedules: true });
      await replica.call("listBenchmarks");
    }
    expect(await jobCount(app.store)).toBe(1);
  });
});
