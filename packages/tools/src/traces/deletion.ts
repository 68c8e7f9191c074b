import { defineTool } from "@spangate/core";
import { sql } from "@spangate/store";
import { deleteTracesWhere } from "@spangate/traces";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { identifier } from "../records/identify.ts";
import { allOf, among, periodInput, startedIn } from "./conditions.ts";
import { findTraces } from "./references.ts";
import { anyProject, findProject, inProject, projectIdentifier, visible } from "./scope.ts";

const deleted = z.object({ deleted_traces: z.int(), deleted_spans: z.int() });

export const deleteProject = defineTool({
  name: "deleteProject",
  summary: "Delete a project for good, with its traces, spans, sessions and annotations.",
  effect: "delete",
  projectScoped: true,
  input: z.strictObject({ project_identifier: projectIdentifier }),
  output: deleted,
  async run({ project_identifier }, context: ToolContext) {
    const { id } = await findProject(context, project_identifier);
    const { traces, spans } = await deleteTracesWhere(
      context.store,
      sql`t.project_rowid = ${id}`,
      context.signal,
      (db) => db.deleteFrom("projects").where("id", "=", id).execute(),
    );
    return { deleted_traces: traces, deleted_spans: spans };
  },
});

export const deleteTraces = defineTool({
  name: "deleteTraces",
  summary:
    "Delete traces for good, with their spans and annotations: by id, or a project's that started before a time.",
  effect: "delete",
  projectScoped: true,
  input: z
    .strictObject({
      trace_ids: z.array(identifier).optional(),
      project_identifier: anyProject,
      until: periodInput.until,
    })
    .refine(
      (input) => input.trace_ids !== undefined || (input.project_identifier !== undefined && input.until !== undefined),
      "It needs trace_ids, or project_identifier with until",
    ),
  output: deleted,
  async run({ trace_ids, project_identifier, until }, call: ToolContext) {
    const context = await inProject(call, project_identifier);
    const named = trace_ids && (await findTraces(context, trace_ids));
    const which = allOf([
      sql`t.project_rowid in (select p.id from ${visible(context, "projects", "p")})`,
      named &&
        among(
          context,
          "t.id",
          named.map(({ id }) => id),
        ),
      ...startedIn("t.start_time", { until }),
    ]);
    const { traces, spans } = await deleteTracesWhere(context.store, which, context.signal);
    return { deleted_traces: traces, deleted_spans: spans };
  },
});
