import { ToolError } from "@spangate/core";
import type { KyselyPlugin } from "kysely";
import type { PhoenixColumns } from "./catalog.ts";

/** What every statement about spans needs. Any other missing table or column is refused only where it is named. */
const required = {
  projects: ["id", "name"],
  traces: ["id", "project_rowid", "trace_id", "start_time", "end_time", "project_session_rowid"],
  spans: ["id", "trace_rowid", "span_id", "parent_id", "name", "span_kind", "start_time", "end_time", "attributes"],
  project_sessions: ["id", "session_id", "project_id"],
};

/** Other applications use Alembic too, so it takes one of Phoenix's own tables as well. */
export function isPhoenix(columns: PhoenixColumns): boolean {
  return columns.has("alembic_version") && (columns.has("spans") || columns.has("traces"));
}

export function assertAttachable(columns: PhoenixColumns): void {
  const missing = Object.entries(required).flatMap(([table, names]) => {
    const present = columns.get(table);
    if (!present) return [`the table ${table}`];
    return names.filter((name) => !present.includes(name)).map((name) => `${table}.${name}`);
  });
  if (missing.length === 0) return;
  throw new ToolError(
    "conflict",
    `This Phoenix database is too old or too new to attach: it lacks ${missing.join(", ")}.`,
    "Spangate reads the schema of Phoenix 20. Start a current Phoenix on an older database to migrate it, or upgrade Spangate for a newer one.",
  );
}

export function attachedError(): ToolError {
  return new ToolError(
    "forbidden",
    "This Phoenix database is attached read-only.",
    "Make the change in Phoenix, or copy the database with `spangate import` and work on the copy.",
  );
}

/** Stops a write that did not ask `store.writable()` first. */
export const refuseWrites: KyselyPlugin = {
  transformQuery({ node }) {
    const reads =
      node.kind === "RawNode"
        ? !/^\s*(insert|update|delete|create|drop|alter)\b/i.test(node.sqlFragments[0] ?? "")
        : node.kind === "SelectQueryNode";
    if (!reads) throw attachedError();
    return node;
  },
  transformResult: async ({ result }) => result,
};
