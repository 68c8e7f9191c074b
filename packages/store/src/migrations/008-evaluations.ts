import { references, type Schema } from "../migration.ts";

const question = {
  prompt: "text",
  models: "json",
  params: "json",
  expected_output: "text?",
  rubric_id: "text?",
  store_id: "text?",
} as const;

export async function up({ createTable }: Schema): Promise<void> {
  await createTable(
    "rubrics",
    { id: "text", name: "text", criteria: "text", judge_model: "text?", created_at: "time" },
    { primaryKey: ["id"] },
  );
  await createTable(
    "benchmark_suites",
    {
      id: "text",
      name: "text",
      ...question,
      judge_model: "text?",
      thresholds: "json",
      schedule: "text",
      next_run_at: "time?",
      last_run_at: "time?",
      creator: "json",
      created_at: "time",
    },
    { primaryKey: ["id"], indexes: [["next_run_at"]] },
  );
  await createTable(
    "model_runs",
    {
      id: "text",
      kind: "text",
      created_at: "time",
      total_cost_usd: "real",
      suite_id: "text?",
      triggered_by: "text?",
      thresholds: "json?",
      passed: "boolean?",
      ...question,
      system_prompt_id: "text?",
      chunks: "json",
    },
    {
      primaryKey: ["id"],
      indexes: [
        ["kind", "created_at"],
        ["suite_id", "kind", "created_at"],
      ],
    },
  );
  await createTable(
    "model_results",
    {
      run_id: references("model_runs", "cascade", "text"),
      position: "integer",
      provider: "text",
      model: "text",
      error: "json?",
      input_tokens: "integer?",
      output_tokens: "integer?",
      cost_usd: "real?",
      latency_ms: "real?",
      quality_score: "real?",
      scored_by: "text?",
      annotator_kind: "text?",
      score_error: "json?",
      judge_cost_usd: "real?",
      passed: "boolean?",
      failures: "json",
      warnings: "json",
      trace_id: "text?",
      explanation: "text?",
      response: "text?",
    },
    { primaryKey: ["run_id", "position"] },
  );
}
