import { defineTool, ToolError } from "@spangate/core";
import { sql } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { type Identifier, identifier, rowidOrNone } from "../records/identify.ts";
import { allOf, among, type Condition, periodInput, startedIn } from "./conditions.ts";
import { inOrder, nextCursor, order, pageInput, pageOf } from "./keyset.ts";
import { askForProject } from "./references.ts";
import { anyProject, beyondScope, inProject, visible } from "./scope.ts";
import { includeAnnotations } from "./span-view.ts";
import { sumSelections, sums } from "./sums.ts";
import { listedTrace, showTraces } from "./trace-view.ts";

const session = z.object({
  id: z.string(),
  session_id: z.string(),
  project: z.string(),
  start_time: z.string(),
  end_time: z.string(),
  trace_count: z.int(),
  ...sums.shape,
});

/** Matches the traces `t` of the sessions with this id. */
export function inSession({ store }: ToolContext, sessionId: string | undefined): Condition {
  if (sessionId === undefined) return undefined;
  return sql`t.project_session_rowid in ${store.db.selectFrom("project_sessions").select("id").where("session_id", "=", sessionId)}`;
}

/** In an attached Phoenix database a session can hold traces of several projects, so its traces are scoped too. */
async function readSessions(context: ToolContext, ids: readonly number[]): Promise<z.output<typeof session>[]> {
  const rows = await context.store.db
    .selectFrom("project_sessions as e")
    .innerJoin("projects as p", "p.id", "e.project_id")
    .leftJoin(visible(context.store.attached ? context : beyondScope(context), "traces", "t"), (join) =>
      join.onRef("t.project_session_rowid", "=", "e.id"),
    )
    .leftJoin(visible(beyondScope(context), "spans", "s"), (join) => join.onRef("s.trace_rowid", "=", "t.id"))
    .select(["e.id", "e.session_id", "p.name as project", "e.start_time", "e.end_time"])
    .select([sql<number>`count(distinct t.id)`.as("trace_count"), ...sumSelections])
    .where(among(context, "e.id", ids))
    .groupBy(["e.id", "p.id"])
    .execute();
  return inOrder(ids, rows).map((row) => ({ ...row, id: globalId("ProjectSession", row.id) }));
}

export const listSessions = defineTool({
  name: "listSessions",
  summary: "List sessions (conversations) with their trace counts, tokens and cost, by start, a page at a time.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({ project_identifier: anyProject, ...periodInput, order, ...pageInput(10, 1000) }),
  output: z.object({ sessions: z.array(session), nextCursor }),
  async run(input, call: ToolContext) {
    const context = await inProject(call, input.project_identifier);
    const query = context.store.db
      .selectFrom(visible(context, "project_sessions", "e"))
      .where(allOf(startedIn("e.start_time", input)));
    const page = await pageOf(query, { ...input, list: "sessions", key: sql`e.start_time`, id: sql`e.id` });
    return { sessions: await readSessions(context, page.ids), nextCursor: page.cursorAfter(input.limit) };
  },
});

/** The sender's own session id comes before a row id, since it may be digits. */
async function findSession(context: ToolContext, wanted: Identifier): Promise<number> {
  const rowid = rowidOrNone("ProjectSession", wanted);
  const rows = await context.store.db
    .selectFrom(visible(context, "project_sessions", "e"))
    .innerJoin("projects as p", "p.id", "e.project_id")
    .select(["e.id", "e.session_id", "p.name as project"])
    .where(sql<boolean>`(e.session_id = ${String(wanted)} or e.id = ${rowid})`)
    .execute();
  const named = rows.filter((row) => row.session_id === wanted);
  if (named.length > 1)
    throw new ToolError("conflict", `${named.length} projects have the session "${wanted}".`, askForProject(named));
  const found = named[0] ?? rows.find((row) => row.id === rowid);
  if (!found) throw new ToolError("not_found", `No session is "${wanted}".`, "Look with listSessions.");
  return found.id;
}

export const getSession = defineTool({
  name: "getSession",
  summary: "Get one session with its totals and its traces in order, each with its root's input and output.",
  effect: "read",
  projectScoped: true,
  positional: ["session_identifier"],
  input: z.strictObject({
    session_identifier: identifier.describe("The session_id, or the id"),
    project_identifier: anyProject,
    include_annotations: includeAnnotations,
    include_payloads: z.boolean().default(true),
    ...pageInput(100, 1000),
  }),
  output: session.extend({ traces: z.array(listedTrace), nextCursor }),
  async run(input, call: ToolContext) {
    const context = await inProject(call, input.project_identifier);
    const id = await findSession(context, input.session_identifier);
    const query = context.store.db
      .selectFrom(visible(context, "traces", "t"))
      .where("t.project_session_rowid", "=", id);
    const page = await pageOf(query, {
      ...input,
      list: "session",
      key: sql`t.start_time`,
      id: sql`t.id`,
      order: "asc",
    });
    const [found] = await readSessions(context, [id]);
    if (!found) throw new ToolError("not_found", "The session has just been deleted.");
    return { ...found, ...(await showTraces(context, page, input)) };
  },
});
