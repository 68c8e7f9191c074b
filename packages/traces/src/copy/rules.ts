import type { Database } from "@spangate/store";

/** What the declarations and the keys cannot say about copying a table. A table that needs nothing has no rule. */
export interface Rule {
  /** Rows with one unique key are one thing, whoever made them. */
  readonly shared?: true;
  /** The column that is changed to keep both of two different rows with one unique key. */
  readonly rename?: string;
  /** The columns that rows which must be renamed together have in common. */
  readonly family?: readonly string[];
  /** Columns that depend on row ids, and that the store works out again when they are null. */
  readonly reset?: readonly string[];
}

type ByTable<Value> = Readonly<Partial<Record<keyof Database, Value>>>;

export const rules: ByTable<Rule> = {
  projects: { shared: true },
  project_sessions: { shared: true },
  generative_models: { shared: true },
  dataset_splits: { shared: true },
  span_annotations: { rename: "identifier" },
  trace_annotations: { rename: "identifier" },
  prompts: { rename: "name" },
  datasets: { rename: "name" },
  annotation_configs: { rename: "name" },
  experiment_run_annotations: { rename: "name" },
  saved_programs: { rename: "name", family: ["private_to", "name"] },
  dataset_example_revisions: { reset: ["fingerprint"] },
};

/** The tables that are not copied row for row, and why. */
export const notCopied: ByTable<string> = {
  span_payloads: "the span writer fills it",
  span_costs: "the span writer fills it",
  span_cost_details: "the span writer fills it",
  copied_rows: "it describes its own store's imports",
};

/** Phoenix's price list. The span writer adds the models that our costs refer to. */
export const notCopiedFromPhoenix: ReadonlySet<string> = new Set(["generative_models"]);

/** A row of these lets someone in, so it is added only when a store moves, and never again once it has been removed. */
export const credentialAreas: ReadonlySet<string> = new Set(["auth", "gateway"]);

/** Phoenix's tables that may hold people or credentials. They are not even counted. */
export const secretTables = /user|key|secret|password|tokens$|oauth|custom_providers|^sandbox_|^system_settings$/;
