import { localProvider, type ModelServer, startModelServer } from "@spangate/models/testing";
import { time } from "@spangate/store";
import { backends, openAt, type TestBackend } from "@spangate/store/testing";
import { describe, test, vi } from "vitest";
import { postJson, runCli, type ServerProcess, spawnServer, startTestServer, testHome } from "./testing/index.ts";

const question = `prompt: "Hi", models: { local: ["small", "large"] }`;

const homeWith = (backend: TestBackend, models: ModelServer) =>
  testHome(backend, { providers: { local: localProvider(models) } });

async function value({ url }: ServerProcess, code: string) {
  const reply = await postJson(`${url}/api/run`, { code, timeout_ms: 50_000 });
  if (!reply.ok) throw new Error(JSON.stringify(reply.error));
  return reply.value;
}

const rows = (statement: string) => `return (await executeSql(${JSON.stringify(statement)})).rows`;

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 40_000, interval: 100 });

// Concurrent, because most of the time goes on waiting for a dead server's lease to run out.
describe.concurrent.each(backends)("jobs across processes on %s", (backend) => {
  test("a server killed in a job finishes it after a restart, and pays again only for the call in flight", async ({
    expect,
  }) => {
    await using models = await startModelServer(({ model }) => (model === "large" ? { fault: "hang" } : "Before"));
    await using home = await homeWith(backend, models);
    await using first = await spawnServer(home);
    const { job_id } = await value(first, `return runComparison({ ${question} })`);
    await eventually(async () => {
      expect(await value(first, rows("SELECT model FROM spans"))).toEqual([{ model: "small" }]);
      expect(models.requests).toHaveLength(2);
    });
    await first.kill("SIGKILL");

    models.script = () => "After";
    await using second = await spawnServer(home);
    const job = await value(second, `return pollJob({ job_id: "${job_id}", wait_ms: 45000 })`);
    expect(job).toMatchObject({
      status: "complete",
      result: { results: [{ response: "Before" }, { response: "After" }] },
    });
    expect(models.requests.map(({ model }) => model).toSorted()).toEqual(["large", "large", "small"]);
    const [spend] = await value(
      second,
      rows("SELECT spent_usd, reserved_usd, (SELECT sum(cost_usd) FROM spans) AS spans_usd FROM model_spend"),
    );
    expect(spend.spent_usd).toBeCloseTo(job.result.total_cost_usd, 9);
    expect(spend.spans_usd).toBeCloseTo(job.result.total_cost_usd, 9);
    expect(spend.reserved_usd).toBeGreaterThan(0.08);
  });

  test("two servers fire a schedule once, and a command fires none", async ({ expect }) => {
    await using models = await startModelServer();
    await using home = await homeWith(backend, models);
    await runCli(home, ["run", "-e", `await createBenchmark({ name: "daily", schedule: "daily", ${question} })`]);
    await using store = await openAt({ db: String(home.options.db), schema: home.options.schema });
    const missSlots = () =>
      store.state
        .updateTable("benchmark_suites")
        .set({ next_run_at: time("2020-01-01") })
        .execute();
    const jobs = () => store.state.selectFrom("jobs").select("status").execute();
    await missSlots();
    await runCli(home, ["run", "-e", "return listBenchmarks()"]);
    expect(await jobs()).toEqual([]);

    const starting = spawnServer(home);
    await using second = await spawnServer(home);
    await using first = await starting;
    await eventually(async () => expect(await jobs()).toContainEqual({ status: "complete" }));
    await Promise.all([first.kill("SIGTERM"), second.kill("SIGTERM")]);
    expect(await jobs()).toHaveLength(1);
    expect(models.requests).toHaveLength(2);
  });

  test("spangate run waits for its own job, and SQL reads every table of the result", async ({ expect }) => {
    await using models = await startModelServer(() => ({ text: '{"score": 90}', delayMs: 300 }));
    await using home = await homeWith(backend, models);
    const program = `
      const { rubric_id } = await createRubric({ name: "polite", criteria: "Is polite" });
      const { suite_id } = await createBenchmark({ name: "greeting", rubric_id, ${question} });
      return (await triggerBenchmarkRun({ suite_id })).status;`;
    expect(await runCli(home, ["run", "-e", program])).toEqual({ status: 0, stdout: "pending\n", stderr: "" });

    await using server = await startTestServer({ home, readOnly: true });
    const joined = `
      SELECT s.name AS suite, u.name AS rubric, j.status, r.model, r.quality_score, r.passed
      FROM model_results r JOIN model_runs m ON m.id = r.run_id JOIN jobs j ON j.id = m.id
      JOIN benchmark_suites s ON s.id = m.suite_id JOIN rubrics u ON u.id = m.rubric_id ORDER BY r.position`;
    const shared = { suite: "greeting", rubric: "polite", status: "complete", quality_score: 90, passed: true };
    expect(await server.value(rows(joined))).toEqual([
      { ...shared, model: "small" },
      { ...shared, model: "large" },
    ]);
  });
});
