import { references, type Schema, withDefault } from "../migration.ts";

const annotation = {
  project: "text",
  name: "text",
  label: "text?",
  score: "real?",
  explanation: "text?",
  metadata: withDefault("json", "{}"),
  annotator_kind: "text",
  created_at: "now",
  updated_at: "now",
  user_id: "integer?",
  identifier: withDefault("text", ""),
  source: withDefault("text", "API"),
} as const;

export async function up({ createTable, createIndex }: Schema): Promise<void> {
  await createTable(
    "projects",
    {
      id: "id",
      name: "text",
      description: "text?",
      gradient_start_color: withDefault("text", "#5bdbff"),
      gradient_end_color: withDefault("text", "#1c76fc"),
      created_at: "now",
      updated_at: "now",
      trace_retention_policy_id: "integer?",
    },
    { unique: [["name"]] },
  );
  await createTable(
    "project_sessions",
    { id: "id", session_id: "text", project_id: references("projects"), start_time: "time", end_time: "time" },
    { unique: [["session_id", "project_id"]], indexes: [["project_id", "start_time"]] },
  );
  await createTable(
    "traces",
    {
      id: "id",
      project_rowid: references("projects"),
      trace_id: "text",
      start_time: "time",
      end_time: "time",
      project_session_rowid: references("project_sessions", "set null"),
      project_rank: "text?",
      session_rank: "text?",
      open_to: "json?",
    },
    { indexes: [["trace_id"], ["project_rowid", "start_time"], ["start_time"], ["project_session_rowid"]] },
  );
  await createTable(
    "spans",
    {
      id: "id",
      trace_rowid: references("traces"),
      span_id: "text",
      parent_id: "text?",
      name: "text",
      span_kind: "text",
      start_time: "time",
      end_time: "time",
      status_code: withDefault("text", "UNSET"),
      status_message: withDefault("text", ""),
      llm_token_count_prompt: "integer?",
      llm_token_count_completion: "integer?",
      project: "text",
      trace_id: "text",
      session_id: "text?",
      latency_ms: "real",
      model: "text?",
      provider: "text?",
      tool_name: "text?",
      input_tokens: "integer?",
      output_tokens: "integer?",
      cached_tokens: "integer?",
      cost_usd: "real?",
      subtree_errors: "integer?",
      subtree_input: "integer?",
      subtree_output: "integer?",
      reported_input: "integer?",
      reported_output: "integer?",
      reported_cost: withDefault("boolean", false),
      usage_counted: withDefault("boolean", false),
      usage_covered: withDefault("integer", 0),
      cycle_cut: withDefault("boolean", false),
    },
    {
      unique: [["span_id", "trace_rowid"]],
      indexes: [
        // Covers the questions that reach spans through traces and projects, as queries written for Phoenix do.
        ["trace_rowid", "span_kind", "latency_ms", "start_time"],
        ["project", "span_kind", "latency_ms"],
        // Leads to the rows in the order that they are stored in, where the one above would jump about the table.
        ["project", "span_kind"],
        ["trace_id"],
        ["project", "start_time"],
        ["start_time"],
        ["project", "latency_ms"],
        ["project", "cost_usd"],
        ["parent_id", "trace_rowid"],
      ],
    },
  );
  // Covers latency, tokens and cost by model, in the order that they are grouped in.
  await createIndex(
    "spans",
    ["project", "span_kind", "model", "start_time", "latency_ms", "input_tokens", "output_tokens", "cost_usd"],
    { where: "span_kind = 'LLM'" },
  );
  await createIndex("spans", ["session_id", "project", "cost_usd"], { where: "session_id is not null" });
  await createIndex("spans", ["subtree_errors", "trace_rowid"], { where: "subtree_errors is null" });
  await createIndex("spans", ["status_code", "project", "start_time"], { where: "status_code = 'ERROR'" });
  await createTable(
    "span_payloads",
    {
      span_rowid: references("spans"),
      input: "text?",
      output: "text?",
      events: "json",
      links: "json",
      otel_kind: withDefault("text", "UNSPECIFIED"),
      scope: withDefault("json", "{}"),
      resource: "json",
      attributes: "json",
    },
    { primaryKey: ["span_rowid"] },
  );
  await createTable(
    "span_annotations",
    { id: "id", span_rowid: references("spans"), ...annotation },
    {
      unique: [["span_rowid", "name", "identifier"]],
      indexes: [["name", "project", "score", "label", "span_rowid"]],
    },
  );
  await createTable(
    "trace_annotations",
    { id: "id", trace_rowid: references("traces"), ...annotation },
    {
      unique: [["trace_rowid", "name", "identifier"]],
      indexes: [["name", "project", "score", "label", "trace_rowid"]],
    },
  );
  await createTable("generative_models", {
    id: "id",
    name: "text",
    provider: "text",
    name_pattern: "text",
    is_built_in: "boolean",
    start_time: "time?",
    created_at: "now",
    updated_at: "now",
    deleted_at: "time?",
  });
  await createIndex("generative_models", ["name", "provider"], { unique: true });
  await createTable(
    "span_costs",
    {
      id: "id",
      span_rowid: references("spans"),
      trace_rowid: references("traces"),
      model_id: references("generative_models", "restrict", "integer?"),
      span_start_time: "time",
      total_cost: "real?",
      total_tokens: "real?",
      prompt_cost: "real?",
      prompt_tokens: "real?",
      completion_cost: "real?",
      completion_tokens: "real?",
    },
    { unique: [["span_rowid"]], indexes: [["trace_rowid", "total_cost"]] },
  );
  await createTable(
    "span_cost_details",
    {
      id: "id",
      span_cost_id: references("span_costs"),
      token_type: "text",
      is_prompt: "boolean",
      cost: "real?",
      tokens: "real?",
      cost_per_token: "real?",
    },
    { unique: [["span_cost_id", "token_type", "is_prompt"]] },
  );
}
