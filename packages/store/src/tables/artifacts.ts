import type { ErrorBody } from "@spangate/core";
import { column, type Tables } from "../table.ts";

const { id, integer, text, time, json, bytes } = column;

const artifacts = { area: "artifacts", origin: "state" } as const;

export const artifactsTables = {
  agent_runs: {
    ...artifacts,
    note: "One run of an agent, or one upload. Each caller sees its own.",
    ownerColumn: "owner_id",
    columns: {
      id: text(),
      agent_id: text("null for an upload").nullable(),
      agent_version: integer().nullable(),
      inputs: json(),
      status: text<"queued" | "running" | "succeeded" | "partially_failed" | "failed">(
        "queued, running, succeeded, partially_failed or failed",
      ),
      errors: json<ErrorBody[]>("[{code, message, hint}]"),
      owner_id: text(),
      created_at: time(),
      started_at: time().nullable(),
      finished_at: time().nullable(),
      expires_at: time("when this row is removed").nullable(),
    },
  },
  artifacts: {
    ...artifacts,
    note: "The document of a run or an upload; getArtifact gives its content. Each caller sees its own.",
    ownerColumn: "owner_id",
    columns: {
      serial: id("the order in which they were made"),
      id: text(),
      run_id: text("agent_runs.id"),
      source: text<"agent" | "uploaded">("agent or uploaded"),
      artifact_type: text("e.g. html, markdown or pdf"),
      title: text().nullable(),
      content_type: text(),
      size_bytes: integer(),
      owner_id: text(),
      created_at: time(),
      expires_at: time("null for never").nullable(),
    },
  },
  artifact_contents: {
    ...artifacts,
    hidden: true,
    note: "An artifact's bytes, kept apart so that lists stay small.",
    columns: { artifact_id: text(), content: bytes() },
  },
} satisfies Tables;
