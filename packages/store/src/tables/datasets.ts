import { column, type Tables } from "../table.ts";

const { id, integer, real, text, boolean, time, now, json, bytes } = column;

type JsonObject = Record<string, unknown>;

const datasets = { area: "datasets", origin: "phoenix" } as const;
const experiments = { area: "experiments", origin: "phoenix" } as const;

const described = {
  description: text().nullable(),
  metadata: json<JsonObject>().defaulted(),
  created_at: now(),
  user_id: integer().nullable(),
};

const traced = {
  trace_id: text("traces.trace_id").nullable(),
  error: text("null on success").nullable(),
  start_time: time(),
  end_time: time(),
};

export const datasetsTables = {
  datasets: {
    ...datasets,
    note: "A named, versioned set of examples.",
    columns: { id: id(), name: text(), ...described, updated_at: now() },
  },
  dataset_versions: {
    ...datasets,
    note: "One change to a dataset. The latest has the highest id.",
    columns: { id: id(), dataset_id: integer("datasets.id"), ...described },
  },
  dataset_examples: {
    ...datasets,
    note: "Every example that a dataset has ever had, removed ones too. Its content is in dataset_example_revisions.",
    columns: {
      id: id(),
      dataset_id: integer("datasets.id"),
      span_rowid: integer("spans.id, if it was made from a span that still exists").nullable(),
      created_at: now(),
      external_id: text().nullable(),
    },
  },
  dataset_example_revisions: {
    ...datasets,
    note: "At version V an example is its revision with the highest dataset_version_id <= V, unless that is a DELETE.",
    columns: {
      id: id(),
      dataset_example_id: integer("dataset_examples.id"),
      dataset_version_id: integer("dataset_versions.id"),
      input: json<JsonObject>(),
      output: json<JsonObject>("the expected output"),
      metadata: json<JsonObject>(),
      revision_kind: text<"CREATE" | "PATCH" | "DELETE">("CREATE, PATCH or DELETE"),
      created_at: now(),
      content_hash: bytes("only on rows that Phoenix wrote").nullable(),
      fingerprint: text("finds duplicates; a row copied from Phoenix starts without one").nullable().hidden().added(),
    },
  },
  dataset_splits: {
    ...datasets,
    note: "A name, such as test, for a subset of examples. Splits are not versioned.",
    columns: { id: id(), name: text(), color: text().defaulted(), ...described, updated_at: now() },
  },
  dataset_splits_dataset_examples: {
    ...datasets,
    note: "The examples in each split.",
    columns: { dataset_split_id: integer("dataset_splits.id"), dataset_example_id: integer("dataset_examples.id") },
  },
  experiments: {
    ...experiments,
    note: "One task's results on one version of a dataset.",
    columns: {
      id: id(),
      dataset_id: integer("datasets.id"),
      dataset_version_id: integer("dataset_versions.id"),
      name: text("not unique"),
      repetitions: integer("runs of each example"),
      project_name: text("the project that holds its traces").nullable(),
      ...described,
      updated_at: now(),
      is_ephemeral: boolean().defaulted(),
    },
  },
  experiments_dataset_examples: {
    ...experiments,
    note: "The examples of an experiment, each with the revision that it ran on.",
    columns: {
      experiment_id: integer("experiments.id"),
      dataset_example_id: integer("dataset_examples.id"),
      dataset_example_revision_id: integer("dataset_example_revisions.id"),
    },
  },
  experiments_dataset_splits: {
    ...experiments,
    note: "The splits that an experiment was limited to.",
    columns: { experiment_id: integer("experiments.id"), dataset_split_id: integer("dataset_splits.id") },
  },
  experiment_runs: {
    ...experiments,
    note: "The task's result for one example and repetition.",
    columns: {
      id: id(),
      experiment_id: integer("experiments.id"),
      dataset_example_id: integer("dataset_examples.id"),
      repetition_number: integer(),
      output: json<JsonObject>("{task_output}"),
      ...traced,
      prompt_token_count: integer().nullable(),
      completion_token_count: integer().nullable(),
      latency_ms: real()
        .computed((sql) => sql.millisBetween("t.start_time", "t.end_time"))
        .added(),
    },
  },
  experiment_run_annotations: {
    ...experiments,
    note: "A label or score on a run, one of each name.",
    columns: {
      id: id(),
      experiment_run_id: integer("experiment_runs.id"),
      name: text(),
      annotator_kind: text<"LLM" | "CODE" | "HUMAN">("LLM, CODE or HUMAN"),
      label: text().nullable(),
      score: real().nullable(),
      explanation: text().nullable(),
      metadata: json<JsonObject>().defaulted(),
      ...traced,
    },
  },
  annotation_configs: {
    ...experiments,
    note: "The labels or range of the annotations of one name, and which way is better.",
    columns: {
      id: id(),
      name: text(),
      config: json<JsonObject>("{type, description, optimization_direction, values or lower_bound and upper_bound}"),
    },
  },
} satisfies Tables;
