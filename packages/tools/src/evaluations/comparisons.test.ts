import { localCaller } from "@spangate/core";
import type { ScriptedReply } from "@spangate/models/testing";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { backends } from "@spangate/store/testing";
import { describe, expect, test, vi } from "vitest";
import { openEvaluations } from "./testing/replicas.ts";

const both = { local: ["small", "large"] };
const usage = { input: 1000, output: 500 };

describe.each(backends)("comparisons on %s", (backend) => {
  test("listModels gives each provider's models with their prices", async () => {
    await using app = await openEvaluations(backend);
    const { providers } = await app.call("list_models");
    expect(providers.local[0]).toEqual({
      id: "small",
      display_name: "small",
      min_tier: "free",
      cost_per_1k_input: 0.001,
      cost_per_1k_output: 0.002,
      capabilities: ["chat"],
      status: "available",
    });
  });

  test("the models answer at once, and the record is kept", async () => {
    const bothAsked = Promise.withResolvers<void>();
    await using app = await openEvaluations(backend);
    app.server.script = async () => {
      if (app.server.requests.length === 2) bothAsked.resolve();
      await bothAsked.promise;
      return { usage };
    };
    const params = { temperature: 0.5, max_tokens: 600, seed: 7, top_p: 0.9 };
    const started = await app.call("runComparison", { prompt: "Hi", models: both, params });
    expect(started).toEqual({ job_id: expect.any(String), status: "pending" });
    const { status, result } = await app.call("pollJob", { job_id: started.job_id, wait_ms: 30_000 });

    expect(status).toBe("complete");
    expect(result).toMatchObject({
      total_cost_usd: 0.022,
      results: [
        { provider: "local", model: "small", response: "small: Hi", cost_usd: 0.002, quality_score: null },
        { provider: "local", model: "large", response: "large: Hi", cost_usd: 0.02, output_tokens: 500 },
      ],
    });
    expect(app.server.requests[0]?.body).toMatchObject(params);
    expect(await app.call("getComparison", { comparison_id: result.comparison_id })).toEqual(result);
    await expect(app.call("getEvaluation", { evaluation_id: result.comparison_id })).rejects.toThrow("No finished");
  });

  test("the list is newest first, limited, and without responses", async () => {
    await using app = await openEvaluations(backend, { script: () => "The response" });
    for (const prompt of ["one", "two", "three"])
      await app.finish("runComparison", { prompt, models: { local: "small" } });
    const listed = await app.call("listComparisons", { limit: 2 });
    expect(listed).toMatchObject([{ prompt_preview: "three" }, { prompt_preview: "two" }]);
    expect(JSON.stringify(listed)).not.toContain("The response");
    expect(await app.call("listEvaluations")).toEqual([]);
  });

  test("a 429, a 500, nonsense and silence each give an error and leave the good answer", async () => {
    const replies: Record<string, ScriptedReply> = {
      busy: { status: 429 },
      broken: { status: 500 },
      garbled: { rawBody: "\0<html>" },
      good: { text: "Fine" },
    };
    await using server = await startModelServer(({ model }) => replies[model] ?? { fault: "hang" });
    const models = Object.keys(replies).map((id) => ({ id, cost_per_1k_input: 0, cost_per_1k_output: 0 }));
    const providers = {
      various: localProvider(server, { models, maxRetries: 0 }),
      mute: localProvider(server, { timeoutMs: 100 }),
    };
    await using app = await openEvaluations(backend, { providers });
    const { results } = await app.finish("runComparison", {
      prompt: "Hi",
      models: { various: Object.keys(replies), mute: "small" },
    });
    expect(results).toMatchObject([
      { error: { message: expect.stringContaining("HTTP 429") }, response: null },
      { error: { message: expect.stringContaining("HTTP 500") } },
      { error: { message: expect.stringContaining("not a model's answer") } },
      { error: null, response: "Fine" },
      { error: { code: "timeout" } },
    ]);
  });

  test("the spend cap refuses only the model that does not fit", async () => {
    await using app = await openEvaluations(backend, { dailySpendUsd: 0.05 });
    const { results } = await app.finish("runComparison", { prompt: "Hi", models: both });
    expect(results).toMatchObject([{ error: null }, { error: { code: "limit" }, trace_id: null }]);
  });

  test("what cannot work is refused before a job is made", async () => {
    await using app = await openEvaluations(backend);
    const refusal = (input: object, tool = "runComparison") =>
      app.call(tool, { prompt: "Hi", models: both, ...input }).catch((error) => `${error.message} ${error.hint}`);
    expect(await refusal({ models: {} })).toContain("at least one model");
    expect(await refusal({ models: { locl: "small" } })).toContain("Did you mean local?");
    expect(await refusal({ models: { local: "smal" } })).toContain("Did you mean small?");
    expect(await refusal({ prompt: "a\0" })).toContain("NUL");
    expect(await refusal({ params: { temperature: 2.1 } })).toContain("params.temperature");
    expect(await refusal({ rubric_id: "none" })).toContain("No rubric");
    expect(await refusal({ system_prompt_id: "none" })).toContain("none");
    expect(await refusal({ store_id: "none" })).toContain("RAG");
    expect(await refusal({}, "runEvaluation")).toContain("expected_output or rubric_id");
    expect(await app.store.state.selectFrom("jobs").select("id").execute()).toEqual([]);
  });

  test("system_prompt_id sends a stored prompt as the system message", async () => {
    await using app = await openEvaluations(backend);
    const version = await app.call("upsertPrompt", { name: "terse", template: "Be brief." });
    for (const system_prompt_id of ["terse", version.id]) {
      const run = await app.finish("runComparison", { prompt: "Hi", models: { local: "small" }, system_prompt_id });
      expect(run.system_prompt_id).toBe(version.id);
      expect(app.server.requests.at(-1)?.turns).toEqual([
        { role: "system", text: "Be brief." },
        { role: "user", text: "Hi" },
      ]);
    }
    await app.call("upsertPrompt", { name: "terse", template: "Speak {{language}}." });
    await expect(app.call("runComparison", { prompt: "Hi", models: both, system_prompt_id: "terse" })).rejects.toThrow(
      "language",
    );
  });

  test("a cancelled job stops its calls and keeps no record", async () => {
    await using app = await openEvaluations(backend, { script: () => ({ fault: "hang" }) });
    const { job_id } = await app.call("runComparison", { prompt: "Hi", models: both });
    await vi.waitFor(() => expect(app.server.requests).toHaveLength(2), 30_000);
    expect(await app.call("pollJob", { job_id, wait_ms: 10 })).toEqual({
      job_id,
      kind: "comparison",
      status: "running",
    });
    expect(await app.call("cancelJob", { job_id })).toMatchObject({
      status: "cancelled",
      error: { code: "cancelled" },
    });
    await app.jobs.stop(120_000);
    expect(await app.call("listComparisons")).toEqual([]);
  });
});

describe.each(backends)("evaluations on %s", (backend) => {
  const question = { prompt: "Capital of France?", models: both };

  test("expected_output scores each answer with no further model call", async () => {
    const script = ({ model }: { model: string }) => (model === "small" ? "The capital is Paris" : "Paris.");
    await using app = await openEvaluations(backend, { script });
    const run = await app.finish("runEvaluation", { ...question, expected_output: "Paris" });
    expect(run.results).toMatchObject([
      { quality_score: 40, scored_by: "word_match", annotator_kind: "CODE" },
      { quality_score: 100 },
    ]);
    expect(app.server.requests).toHaveLength(2);
    expect(await app.call("getEvaluation", { evaluation_id: run.evaluation_id })).toEqual(run);
    expect(await app.call("listEvaluations")).toMatchObject([
      { evaluation_id: run.evaluation_id, results: [{ quality_score: 40 }, { quality_score: 100 }] },
    ]);
  });

  test("a rubric's score is model-labelled, and an unreadable verdict is an error", async () => {
    await using app = await openEvaluations(backend);
    app.server.script = ({ turns, prompt }) => {
      if (!turns[0]?.text.includes("- Names the city")) return { usage };
      const verdict = JSON.parse(prompt).answer.startsWith("small")
        ? '{"score": 85, "explanation": "Good"}'
        : "About 70";
      return { text: verdict, usage };
    };
    const rubric = await app.call("createRubric", {
      name: "city",
      criteria: ["Names the city"],
      judge_model: "local:large",
    });
    expect(await app.call("listRubrics")).toEqual([rubric]);

    const run = await app.finish("runEvaluation", {
      ...question,
      rubric_id: rubric.rubric_id,
      expected_output: "Paris",
    });
    expect(run.results).toMatchObject([
      { quality_score: 85, explanation: "Good", scored_by: "local:large", annotator_kind: "LLM", judge_cost_usd: 0.02 },
      { quality_score: null, error: null, score_error: { message: expect.stringContaining("About 70") } },
    ]);
    expect(run.total_cost_usd).toBe(0.062);
    expect(JSON.parse(app.server.requests.at(-1)?.prompt ?? "").reference).toBe("Paris");
    const { db, relation } = app.store;
    expect(await db.selectFrom("span_annotations").select(["name", "score", "annotator_kind"]).execute()).toEqual([
      { name: "quality_score", score: 85, annotator_kind: "LLM" },
    ]);
    const spans = await db
      .selectFrom(relation("spans", localCaller).as("s"))
      .select(["session_id", "cost_usd"])
      .execute();
    expect(spans.map((span) => span.session_id)).toEqual(Array(4).fill(run.evaluation_id));
    expect(spans.reduce((sum, span) => sum + Number(span.cost_usd), 0)).toBeCloseTo(0.062, 9);
  });

  test("without a judge_model, the run's first model judges every answer", async () => {
    await using app = await openEvaluations(backend, { script: () => '{"score": 0}' });
    const { rubric_id } = await app.call("createRubric", { name: "any", criteria: "Is right" });
    const { results } = await app.finish("runEvaluation", { ...question, rubric_id });
    expect(results).toMatchObject(Array(2).fill({ quality_score: 0, scored_by: "local:small" }));
  });
});
