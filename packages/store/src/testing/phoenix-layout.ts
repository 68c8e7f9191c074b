import type { ColumnType } from "@spangate/sql";
import { sql } from "kysely";
import { quoteName } from "../backend.ts";
import { describeTable } from "../catalog.ts";
import type { Store, StoreLocation } from "../store.ts";
import type { Table } from "../table.ts";
import { tables } from "../tables/index.ts";
import { openAt, owning, testLocation } from "./test-store.ts";

/** Phoenix's declared type on SQLite, then on PostgreSQL. */
const types: Record<ColumnType, readonly [string, string]> = {
  integer: ["INTEGER", "integer"],
  real: ["FLOAT", "double precision"],
  text: ["VARCHAR", "varchar"],
  boolean: ["BOOLEAN", "boolean"],
  time: ["TIMESTAMP", "timestamptz"],
  json: ["JSONB", "jsonb"],
  blob: ["BLOB", "bytea"],
};

/** The indexes of Phoenix 20.3, besides primary keys. One that starts with `!` is unique. */
const indexes: Record<string, readonly string[]> = {
  projects: ["!name"],
  traces: ["!trace_id", "project_session_rowid", "project_rowid, start_time desc"],
  spans: [
    "!span_id",
    "parent_id",
    "start_time",
    "trace_rowid",
    "(cumulative_llm_token_count_prompt + cumulative_llm_token_count_completion)",
  ],
  span_annotations: ["!name, span_rowid, identifier", "span_rowid", "user_id"],
  trace_annotations: ["!name, trace_rowid, identifier", "trace_rowid", "user_id"],
  project_sessions: ["!session_id", "project_id, start_time desc", "project_id, end_time desc"],
  span_costs: ["span_start_time", "span_rowid", "trace_rowid", "model_id, span_start_time"],
  span_cost_details: ["!span_cost_id, token_type, is_prompt", "token_type"],
  generative_models: ["updated_at"],
  prompts: ["!name"],
  prompt_versions: ["prompt_id"],
  prompt_version_tags: ["!name, prompt_id", "prompt_version_id", "prompt_id"],
  datasets: ["!name"],
  dataset_versions: ["dataset_id"],
  dataset_examples: ["!dataset_id, external_id", "span_rowid"],
  dataset_example_revisions: ["!dataset_example_id, dataset_version_id", "dataset_version_id"],
  experiments: ["dataset_id", "dataset_version_id", "project_name"],
  experiments_dataset_examples: ["!experiment_id, dataset_example_id", "dataset_example_id"],
  experiment_runs: ["!experiment_id, dataset_example_id, repetition_number", "dataset_example_id"],
  experiment_run_annotations: ["!experiment_run_id, name"],
};

const phoenixTables = Object.entries<Table>(tables).filter(([, table]) => table.origin === "phoenix");

function layoutStatements(store: Store, schema: string): string[] {
  const onSqlite = store.dialect === "sqlite";
  const target = (name: string): string => `${quoteName(schema)}.${quoteName(name)}`;
  const index = (table: string, keys: string, number: number | string): string => {
    const name = `ix_${table}_${number}`;
    const place = onSqlite ? `${target(name)} on ${table}` : `${name} on ${target(table)}`;
    return `create ${keys.startsWith("!") ? "unique " : ""}index ${place} (${keys.replace("!", "")})`;
  };
  const copies = phoenixTables.flatMap(([name, table]) => {
    const { columns: all, source } = describeTable(name, table, store.backend, undefined, true);
    const columns = all.filter((column) => !column.added);
    const definitions = columns.map(({ name: column, type }) => {
      const constraint = column === "id" ? "primary key" : table.columns[column]?.facts.nullable ? "" : "not null";
      return `${quoteName(column)} ${types[type][onSqlite ? 0 : 1]} ${constraint}`;
    });
    const values = columns.map((column) => column.expression ?? `t.${quoteName(column.name)}`);
    return [
      `create table ${target(name)} (${definitions})`,
      `insert into ${target(name)} select ${values} from ${source} t`,
      ...(indexes[name] ?? []).map((keys, number) => index(name, keys, number)),
    ];
  });
  const attributeIndexes = ["session", "user"].map((key) => {
    const value = onSqlite ? `json_extract(attributes, '$."${key}"."id"')` : `(attributes #>> '{${key},id}')`;
    return `${index("spans", value, key)} where ${value} is not null`;
  });
  const closed = ["users", "api_keys", "secrets"].flatMap((name) => [
    `create table ${target(name)} (id integer primary key, value varchar)`,
    `insert into ${target(name)} values (1, 'synthetic secret')`,
  ]);
  return [
    ...copies,
    ...attributeIndexes,
    ...closed,
    `create table ${target("alembic_version")} (version_num varchar(32) primary key)`,
    `insert into ${target("alembic_version")} values ('4aad9107d196')`,
  ];
}

/**
 * Writes a store's rows in Phoenix's layout, with Phoenix's indexes: to a new file for a SQLite store,
 * and to a new schema of the same database for a PostgreSQL one.
 */
export async function writePhoenixLayout(store: Store, { db, schema = "phoenix" }: StoreLocation): Promise<void> {
  const name = quoteName(schema);
  const copy = layoutStatements(store, schema);
  const statements =
    store.dialect === "sqlite"
      ? [`attach '${db.replaceAll("'", "''")}' as ${name}`, ...copy, `analyze ${name}`, `detach ${name}`]
      : [`create schema ${name}`, ...copy, `vacuum (analyze) ${phoenixTables.map(([table]) => `${name}."${table}"`)}`];
  for (const statement of statements) await sql.raw(statement).execute(store.db);
}

/** A store attached to a copy of this one's rows in Phoenix's layout, on the same backend. Removed when closed. */
export async function openTestPhoenix(store: Store): Promise<Store> {
  const place = await testLocation(store.dialect);
  await writePhoenixLayout(store, place.location);
  return owning(await openAt(place.location), place);
}
