import { defineTool } from "@spangate/core";
import { sql } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { storedText } from "../records/storable.ts";
import { allOf, among } from "./conditions.ts";
import { inOrder, nextCursor, pageInput, pageOf } from "./keyset.ts";
import { findProject, inProject, projectIdentifier, visible } from "./scope.ts";

const project = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  created_at: z.string(),
  trace_count: z.int(),
  first_trace_at: z.string().nullable(),
  last_trace_at: z.string().nullable(),
});

async function readProjects(context: ToolContext, ids: readonly number[]): Promise<z.output<typeof project>[]> {
  const { db, backend } = context.store;
  const ofTraces = <Value>(aggregate: string): ReturnType<typeof sql<Value>> =>
    sql.raw(`(select ${aggregate} from ${backend.table("traces")} t where t.project_rowid = p.id)`);
  const rows = await db
    .selectFrom("projects as p")
    .select(["id", "name", "description", "created_at"])
    .select([
      ofTraces<number>("count(*)").as("trace_count"),
      ofTraces<string | null>("min(t.start_time)").as("first_trace_at"),
      ofTraces<string | null>("max(t.start_time)").as("last_trace_at"),
    ])
    .where(among(context, "p.id", ids))
    .execute();
  return inOrder(ids, rows).map((row) => ({ ...row, id: globalId("Project", row.id) }));
}

export const listProjects = defineTool({
  name: "listProjects",
  summary: "List the projects that hold traces, with how many each has and from when to when.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({
    name_contains: storedText.optional(),
    include_experiment_projects: z.boolean().default(false),
    ...pageInput(100, 500),
  }),
  output: z.object({ projects: z.array(project), nextCursor }),
  async run({ name_contains, include_experiment_projects, limit, cursor }, context: ToolContext) {
    const { db, backend } = context.store;
    const ofExperiments = db.selectFrom("experiments").select("project_name").where("project_name", "is not", null);
    const query = db
      .selectFrom(visible(context, "projects", "p"))
      .where(
        allOf([
          name_contains === undefined ? undefined : backend.contains(sql`p.name`, name_contains),
          include_experiment_projects ? undefined : sql`p.name not in ${ofExperiments}`,
        ]),
      );
    const id = sql`p.id`;
    const page = await pageOf(query, { list: "projects", key: id, id, order: "asc", limit, cursor });
    return { projects: await readProjects(context, page.ids), nextCursor: page.cursorAfter(limit) };
  },
});

export const getProject = defineTool({
  name: "getProject",
  summary: "Get one project, with its counts of traces, spans and sessions.",
  effect: "read",
  projectScoped: true,
  positional: ["project_identifier"],
  input: z.strictObject({ project_identifier: projectIdentifier }),
  output: project.extend({ span_count: z.int(), session_count: z.int() }),
  async run({ project_identifier }, call: ToolContext) {
    const { id } = await findProject(call, project_identifier);
    const context = await inProject(call, id);
    const count = async (table: "spans" | "project_sessions"): Promise<number> => {
      const rows = context.store.db.selectFrom(visible(context, table, "r"));
      return (await rows.select(sql<number>`count(*)`.as("n")).executeTakeFirstOrThrow()).n;
    };
    const [found] = (await readProjects(context, [id])) as [z.output<typeof project>];
    return { ...found, span_count: await count("spans"), session_count: await count("project_sessions") };
  },
});
