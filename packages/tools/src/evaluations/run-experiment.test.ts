import { localProvider, startModelServer } from "@spangate/models/testing";
import { backends } from "@spangate/store/testing";
import { describe, expect, test, vi } from "vitest";
import { openEvaluations, type Replica, startReplica } from "./testing/replicas.ts";

const input = { prompt_identifier: "capital", dataset_name: "countries", models: { local: "small" } };

async function prepare({ call }: Replica, prompt: object = {}) {
  await call("upsertPrompt", { name: "capital", template: "Capital of {{country}}?", ...prompt });
  await call("createDataset", {
    name: "countries",
    examples: [
      { input: { country: "Peru" }, output: { city: "Lima" } },
      { input: { country: "Chile" }, output: { city: "Santiago" } },
      { input: { country: "Chad" } },
    ],
  });
}

describe.each(backends)("runExperiment on %s", (backend) => {
  test("each model gets an experiment whose runs are scored against the examples", async () => {
    await using app = await openEvaluations(backend);
    app.server.script = ({ model, prompt }) =>
      model === "large" && prompt.includes("Chile") ? { status: 500 } : "Lima";
    await prepare(app);
    const { experiments } = await app.finish("runExperiment", {
      ...input,
      models: { local: ["small", "large"] },
      repetitions: 2,
    });
    expect(experiments).toMatchObject([
      { model: "small", run_count: 6, scored_count: 4, error_count: 0, mean_quality_score: 50 },
      { model: "large", run_count: 6, scored_count: 2, error_count: 2, mean_quality_score: 100 },
    ]);
    const { experimentResult } = await app.call("getExperimentById", { experiment_id: experiments[1].experiment_id });
    expect(experimentResult).toHaveLength(6);
    expect(experimentResult[0]).toMatchObject({
      output: "Lima",
      annotations: [{ name: "quality_score", score: 100, annotator_kind: "CODE" }],
    });
    expect(experimentResult[2].error).toContain("HTTP 500");
  });

  test("the prompt's own model, settings and response format are used, under params", async () => {
    await using server = await startModelServer();
    await using app = await openEvaluations(backend, { providers: { ollama: localProvider(server) } });
    const schema = { type: "object", properties: { city: { type: "string" } } };
    await prepare(app, {
      model_provider: "OLLAMA",
      model_name: "large",
      invocation_parameters: { temperature: 0.2, max_completion_tokens: 50, presence_penalty: 1 },
      response_format: { type: "json_schema", json_schema: { name: "city", schema } },
    });
    const { notes } = await app.call("runExperiment", { ...input, models: undefined, params: { temperature: 1 } });
    await app.jobs.ownFinished();
    expect(notes).toEqual(["The prompt's presence_penalty is not sent to the model."]);
    expect(server.requests[0]?.body).toMatchObject({
      model: "large",
      temperature: 1,
      max_tokens: 50,
      response_format: { json_schema: { schema } },
    });
  });

  test("an example that does not fit refuses the experiment before anything is made", async () => {
    await using app = await openEvaluations(backend);
    await prepare(app);
    await expect(app.call("runExperiment", { ...input, expected_key: "town" })).rejects.toThrow('no "town"');
    await app.call("addDatasetExamples", {
      dataset_name: "countries",
      examples: [{ input: { nation: "Mali" }, output: {} }],
    });
    await expect(app.call("runExperiment", input)).rejects.toThrow(/^Example .*"country"/);
    expect(await app.store.db.selectFrom("experiments").select("id").execute()).toEqual([]);
  });

  test("an interrupted experiment asks again only what was unanswered", async () => {
    await using app = await openEvaluations(backend);
    app.server.script = ({ prompt }) => (prompt.includes("Chad") ? { fault: "hang" } : "Lima");
    await prepare(app);
    const { job_id } = await app.call("runExperiment", input);
    const runs = () => app.store.db.selectFrom("experiment_runs").select("id").execute();
    await vi.waitFor(async () => expect([(await runs()).length, app.server.requests.length]).toEqual([2, 3]), 30_000);
    await app.jobs.stop(0);

    app.server.script = () => "Unknown";
    await using next = startReplica(app.store, app.server);
    const { result } = await next.call("pollJob", { job_id, wait_ms: 30_000 });
    expect(result.experiments).toMatchObject([{ run_count: 3, error_count: 0, mean_quality_score: 50 }]);
    expect(app.server.requests.slice(3)).toMatchObject([{ prompt: "Capital of Chad?" }]);
    expect(await runs()).toHaveLength(3);
  });
});
