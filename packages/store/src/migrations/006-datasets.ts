import { references, type Schema, withDefault } from "../migration.ts";

const described = {
  description: "text?",
  metadata: withDefault("json", "{}"),
  created_at: "now",
  user_id: "integer?",
} as const;

const traced = { trace_id: "text?", error: "text?", start_time: "time", end_time: "time" } as const;

export async function up({ createTable }: Schema): Promise<void> {
  await createTable("datasets", { id: "id", name: "text", ...described, updated_at: "now" }, { unique: [["name"]] });
  await createTable(
    "dataset_versions",
    { id: "id", dataset_id: references("datasets"), ...described },
    { indexes: [["dataset_id", "id"]] },
  );
  await createTable(
    "dataset_examples",
    {
      id: "id",
      dataset_id: references("datasets"),
      span_rowid: references("spans", "set null"),
      created_at: "now",
      external_id: "text?",
    },
    { indexes: [["dataset_id", "id"], ["span_rowid"]] },
  );
  await createTable(
    "dataset_example_revisions",
    {
      id: "id",
      dataset_example_id: references("dataset_examples"),
      dataset_version_id: references("dataset_versions"),
      revision_kind: "text",
      created_at: "now",
      content_hash: "bytes?",
      fingerprint: "text?",
      input: "json",
      output: "json",
      metadata: "json",
    },
    { unique: [["dataset_example_id", "dataset_version_id"]], indexes: [["dataset_version_id"], ["fingerprint"]] },
  );
  await createTable(
    "dataset_splits",
    { id: "id", name: "text", color: withDefault("text", "#808080"), ...described, updated_at: "now" },
    { unique: [["name"]] },
  );
  await createTable(
    "dataset_splits_dataset_examples",
    { dataset_split_id: references("dataset_splits"), dataset_example_id: references("dataset_examples") },
    { primaryKey: ["dataset_example_id", "dataset_split_id"] },
  );
  await createTable(
    "experiments",
    {
      id: "id",
      dataset_id: references("datasets"),
      dataset_version_id: references("dataset_versions"),
      name: "text",
      repetitions: "integer",
      project_name: "text?",
      ...described,
      updated_at: "now",
      is_ephemeral: withDefault("boolean", false),
    },
    { indexes: [["dataset_id"], ["dataset_version_id"], ["name"]] },
  );
  await createTable(
    "experiments_dataset_examples",
    {
      experiment_id: references("experiments"),
      dataset_example_id: references("dataset_examples"),
      dataset_example_revision_id: references("dataset_example_revisions"),
    },
    {
      primaryKey: ["experiment_id", "dataset_example_id"],
      indexes: [["dataset_example_id"], ["dataset_example_revision_id"]],
    },
  );
  await createTable(
    "experiments_dataset_splits",
    { experiment_id: references("experiments"), dataset_split_id: references("dataset_splits") },
    { primaryKey: ["experiment_id", "dataset_split_id"] },
  );
  await createTable(
    "experiment_runs",
    {
      id: "id",
      experiment_id: references("experiments"),
      dataset_example_id: references("dataset_examples"),
      repetition_number: "integer",
      ...traced,
      prompt_token_count: "integer?",
      completion_token_count: "integer?",
      output: "json",
    },
    { unique: [["experiment_id", "dataset_example_id", "repetition_number"]], indexes: [["dataset_example_id"]] },
  );
  await createTable(
    "experiment_run_annotations",
    {
      id: "id",
      experiment_run_id: references("experiment_runs"),
      name: "text",
      annotator_kind: "text",
      label: "text?",
      score: "real?",
      explanation: "text?",
      metadata: withDefault("json", "{}"),
      ...traced,
    },
    { unique: [["experiment_run_id", "name"]] },
  );
  await createTable("annotation_configs", { id: "id", name: "text", config: "json" }, { unique: [["name"]] });
}
