import { localCaller } from "@spangate/core";
import { backends, openTestPhoenix } from "@spangate/store/testing";
import { testSpan } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openApp } from "../app.ts";
import { createKey, revokeKey } from "../auth/keys.ts";
import { startTestServer, testHome } from "../testing/index.ts";

const figuresOf = (page) =>
  Object.fromEntries(
    Array.from(page.matchAll(/<data id="([\w-]+)" value="(.*?)"/g), ([, id, value]) => [id, Number(value)]),
  );

async function runAgent(app, agent_id, inputs = {}, { caller = localCaller, params } = {}) {
  const { data } = await app.call("phoenix_invoke_agent", { agent_id, inputs, params }, { caller });
  expect(data.status).toBe("queued");
  const run = (await app.call("phoenix_get_run_status", { run_id: data.runId, wait_ms: 60_000 }, { caller })).data;
  const content =
    run.artifacts[0] && (await app.call("phoenix_get_artifact", { run_id: data.runId }, { caller })).content;
  return { ...run, content };
}

const save = (app, name, code, caller = localCaller) =>
  app.call("saveProgram", { name, description: name, code }, { caller });

async function keyCaller(app, name, projects = null) {
  const key = { name, role: "member", projects, expiresAt: null };
  const { id } = await createKey(app.store, key);
  return { id, name, role: "member", projects };
}

describe.each(backends)("agents on %s", (backend) => {
  let server;
  let app;
  beforeAll(async () => {
    server = await startTestServer({ backend, demo: true });
    app = server.app;
    const attributes = { "llm.model_name": "<i>homemade</i>" };
    await app.writer.write(
      [
        testSpan(1, {
          project: "a",
          name: "<script>alert(1)</script>",
          statusCode: "ERROR",
          statusMessage: '"><img src=x>',
        }),
        testSpan(2, { project: "a", trace: 2, at: 400 * 86_400, tokens: [10, 5], attributes }),
        testSpan(3, { project: "b", trace: 3, name: "secret of b" }),
      ],
      { caller: localCaller },
    );
  }, 120_000);
  afterAll(() => server?.[Symbol.asyncDispose]());

  test("project-brief is listed, and ends in a listed artifact whose figures match SQL", async () => {
    const { data } = await app.call("phoenix_list_agents", {});
    expect(data.count).toBe(data.agents.length);
    expect(data.agents[0]).toMatchObject({
      id: "project-brief",
      tools: ["executeSql", "getProject"],
      inputs: { project: { type: "string", required: true }, start_time: { required: false } },
    });
    const run = await runAgent(app, "project-brief", { project: "demo" });
    expect(run).toMatchObject({
      status: "succeeded",
      errors: [],
      artifacts: [{ source: "agent", artifact_type: "html" }],
    });
    expect(await app.call("phoenix_list_artifacts", { run_id: run.runId })).toEqual(run.artifacts);
    expect(await (await fetch(run.artifacts[0].url)).text()).toBe(run.content);

    const { rows } = await app.call("executeSql", {
      sql: "SELECT trace_id, parent_id, status_code, latency_ms, cost_usd, input_tokens FROM spans WHERE project = 'demo'",
    });
    const sum = (column) => rows.reduce((total, row) => total + (row[column] ?? 0), 0);
    const roots = rows
      .filter((row) => row.parent_id === null)
      .map((row) => row.latency_ms)
      .sort((a, b) => a - b);
    const rank = 0.95 * (roots.length - 1);
    const figures = figuresOf(run.content);
    expect(figures).toMatchObject({
      spans: rows.length,
      traces: new Set(rows.map((row) => row.trace_id)).size,
      errors: rows.filter((row) => row.status_code === "ERROR").length,
      cost: expect.closeTo(sum("cost_usd"), 9),
      "input-tokens": sum("input_tokens"),
      p95: expect.closeTo(roots[Math.floor(rank)] + (rank % 1) * (roots[Math.ceil(rank)] - roots[Math.floor(rank)]), 6),
    });
    const bars = Array.from(run.content.matchAll(/, failed: (\d+)</g), ([, failed]) => Number(failed));
    expect(bars.reduce((total, failed) => total + failed)).toBe(figures.errors);
  });

  test("project-brief keeps trace text as text, says what it could not price, and takes any period", async () => {
    const { content, status } = await runAgent(app, "project-brief", { project: "a" });
    expect(status).toBe("succeeded");
    expect(content).toContain("&#60;script&#62;alert(1)");
    expect(content).not.toMatch(/<script|<img|<i>homemade|NaN|undefined/);
    expect(content).toContain("Spans per 7 days");
    expect(figuresOf(content)).toMatchObject({ spans: 2, unpriced: 1 });
    const empty = await runAgent(app, "project-brief", { project: "demo", start_time: "2040-01-01T00:00:00Z" });
    expect(empty.content).toContain("no spans in this period");
    await expect(runAgent(app, "project-brief", {})).rejects.toThrow("project");
    await expect(runAgent(app, "project-breif", {})).rejects.toMatchObject({
      hint: expect.stringContaining("Did you mean project-brief?"),
    });
  });

  test("a caller limited to one project gets its brief, and nothing of another project or caller", async () => {
    const caller = await keyCaller(app, "only-a", ["a"]);
    const others = await runAgent(app, "project-brief", { project: "b" });
    const own = await runAgent(app, "project-brief", { project: "a" }, { caller });
    expect(own.status).toBe("succeeded");
    const [foreign, missing] = [
      await runAgent(app, "project-brief", { project: "b" }, { caller }),
      await runAgent(app, "project-brief", { project: "z" }, { caller }),
    ];
    expect(foreign).toMatchObject({ status: "failed", artifacts: [] });
    expect(foreign.errors[0].message).toBe(missing.errors[0].message.replace(/\bz\b/, "b"));

    await save(
      app,
      "all-names",
      'JSON.stringify((await executeSql("SELECT DISTINCT project FROM spans")).rows)',
      caller,
    );
    expect((await runAgent(app, "all-names", {}, { caller })).content).toBe('[{"project":"a"}]');
    expect(await app.call("listArtifacts", {}, { caller })).toHaveLength(2);
    const counts = "SELECT (SELECT count(*) FROM artifacts) AS artifacts, (SELECT count(*) FROM agent_runs) AS runs";
    expect((await app.call("executeSql", { sql: counts }, { caller })).rows).toEqual([{ artifacts: 2, runs: 4 }]);
    for (const tool of ["getRunStatus", "getArtifact"]) {
      await expect(app.call(tool, { run_id: others.runId }, { caller })).rejects.toMatchObject({ code: "not_found" });
    }
  });

  test("a saved program's document is kept; with parts missing the run is partially_failed", async () => {
    await save(app, "note", '({content: "# " + input.params.depth, errors: input.errors})');
    const whole = await runAgent(app, "note", {}, { params: { depth: "deep" } });
    expect(whole).toMatchObject({ status: "succeeded", content: "# deep", artifacts: [{ artifact_type: "markdown" }] });
    const part = await runAgent(
      app,
      "note",
      { errors: ["No chart."] },
      { params: { output_formats: ["markdown", "pdf"] } },
    );
    expect(part).toMatchObject({
      status: "partially_failed",
      errors: [{ message: "No chart." }, { message: "It made markdown, and no pdf." }],
      artifacts: [{ run_id: part.runId }],
    });
  });

  test.each([
    ["throws", 'throw new Error("No data")', "No data"],
    ["returns no document", "[1, 2]", "did not return a document"],
    ["needs approval", 'await deleteProject({project_identifier: "b"})', "approval"],
    ["invokes an agent", 'await invokeAgent({agent_id: "faulty", inputs: {}})', "cannot invoke an agent"],
  ])("an agent that %s fails, with no artifact", async (_, code, reason) => {
    await save(app, "faulty", code);
    expect(await runAgent(app, "faulty")).toMatchObject({
      status: "failed",
      errors: [{ message: expect.stringContaining(reason) }],
      artifacts: [],
    });
  });

  test("a run fails when it is cancelled, and when its invoker is revoked", async () => {
    const caller = await keyCaller(app, "leaving");
    await save(app, "slow", 'await sleep(200_000); "late"');
    for (const [stop, code] of [
      [(job_id) => app.call("cancelJob", { job_id }, { caller }), "cancelled"],
      [() => revokeKey(app.store, caller.id), "forbidden"],
    ]) {
      const run_id = (await app.call("invokeAgent", { agent_id: "slow", inputs: {} }, { caller })).data.runId;
      await vi.waitFor(
        async () => expect((await app.call("getRunStatus", { run_id })).data.status).toBe("running"),
        30_000,
      );
      await stop(run_id);
      expect((await app.call("getRunStatus", { run_id, wait_ms: 30_000 })).data).toMatchObject({
        status: "failed",
        errors: [{ code }],
      });
    }
  });

  test("on an attached Phoenix database, project-brief has everything but cost, and says so", async () => {
    await using source = await startTestServer({ backend });
    await source.app.writer.write([testSpan(1, { tokens: [10, 5] })], { caller: localCaller });
    await using phoenix = await openTestPhoenix(source.app.store);
    await using attached = await openApp({ ...source.home.options, ...phoenix.location, log: app.log });
    const run = await runAgent(attached, "project-brief", { project: "app" });
    expect(run).toMatchObject({
      status: "partially_failed",
      errors: [{ message: expect.stringContaining("Cost is missing") }],
    });
    expect(figuresOf(run.content)).toMatchObject({ spans: 1, p95: 1000 });
  });
});

test("an interrupted agent is not run a second time", async () => {
  await using home = await testHome();
  await using first = await openApp(home.options);
  await save(first, "writes", 'await uploadArtifact({content: "once"}); await sleep(200_000)');
  const run_id = (await first.call("invokeAgent", { agent_id: "writes", inputs: {} })).data.runId;
  await vi.waitFor(async () => expect(await first.call("listArtifacts", {})).toHaveLength(1), 30_000);
  await first.jobs.stop(0);
  await using second = await startTestServer({ home });
  const { data } = await second.app.call("getRunStatus", { run_id, wait_ms: 30_000 });
  expect(data).toMatchObject({ status: "failed", errors: [{ message: expect.stringContaining("not started again") }] });
  expect(await second.app.call("listArtifacts", {})).toHaveLength(1);
});
