import type { Caller, ErrorBody } from "@spangate/core";
import { column, type Tables } from "../table.ts";

const { integer, real, text, boolean, time, json } = column;

const question = {
  prompt: text(),
  models: json<Record<string, string | string[]>>("provider to model id or ids"),
  params: json(),
  expected_output: text().nullable(),
  rubric_id: text().nullable(),
  store_id: text("the RAG store").nullable(),
};

export const evaluationsTables = {
  model_runs: {
    area: "evaluations",
    note: "A finished comparison, evaluation or run of a benchmark suite. Its answers are in model_results.",
    origin: "state",
    columns: {
      id: text("also its job's id, and the session_id of its model calls' spans"),
      kind: text<"comparison" | "evaluation" | "benchmark">("comparison, evaluation or benchmark"),
      ...question,
      system_prompt_id: text("the prompt version that was used").nullable(),
      chunks: json("what the RAG store added to the prompt"),
      suite_id: text("benchmark_suites.id; stays when the suite is deleted").nullable(),
      triggered_by: text("manual or schedule").nullable(),
      thresholds: json().nullable(),
      passed: boolean("whether every model passed; only for a benchmark").nullable(),
      total_cost_usd: real("answers and judges"),
      created_at: time(),
    },
  },
  model_results: {
    area: "evaluations",
    note: "One model's answer in a run.",
    origin: "state",
    columns: {
      run_id: text("model_runs.id"),
      position: integer(),
      provider: text(),
      model: text(),
      response: text().nullable(),
      error: json<ErrorBody>("{code, message, hint}, when there is no response").nullable(),
      warnings: json<string[]>(),
      input_tokens: integer().nullable(),
      output_tokens: integer().nullable(),
      cost_usd: real("the answer alone").nullable(),
      latency_ms: real().nullable(),
      quality_score: real("0 to 100").nullable(),
      scored_by: text("word_match, or the judge as provider:model").nullable(),
      annotator_kind: text<"CODE" | "LLM">("CODE, or LLM for a model-labelled score").nullable(),
      explanation: text().nullable(),
      score_error: json<ErrorBody>("why the judge gave no score").nullable(),
      judge_cost_usd: real().nullable(),
      passed: boolean("only for a benchmark").nullable(),
      failures: json<string[]>("the thresholds missed"),
      trace_id: text("the trace of the model call").nullable(),
    },
  },
  benchmark_suites: {
    area: "evaluations",
    note: "A saved prompt, models and thresholds. Its runs are in model_runs.",
    origin: "state",
    columns: {
      id: text(),
      name: text(),
      ...question,
      judge_model: text("provider:model").nullable(),
      thresholds: json(),
      schedule: text<"manual" | "daily" | "4x_daily" | "hourly">("manual, daily, 4x_daily or hourly"),
      next_run_at: time().nullable(),
      last_run_at: time().nullable(),
      creator: json<Caller>().hidden(),
      created_at: time(),
    },
  },
  rubrics: {
    area: "evaluations",
    note: "Criteria by which a judge model scores an answer.",
    origin: "state",
    columns: {
      id: text(),
      name: text(),
      criteria: text(),
      judge_model: text("provider:model").nullable(),
      created_at: time(),
    },
  },
} satisfies Tables;
