import { insertMany, json, sql } from "@spangate/store";
import type { Draft } from "./drafts.ts";
import { records } from "./records.ts";
import { sessionKey, shrinkSessions, widenSessions } from "./sessions.ts";
import type { Writing } from "./writing.ts";

export interface SavedTrace extends Draft {
  readonly id: number;
}

/** Every project that a span names is made, even if its trace goes to another, so that order makes no difference. */
async function projectRowids({ db, backend }: Writing, drafts: readonly Draft[]): Promise<Map<string, number>> {
  const names = new Set(drafts.flatMap((draft) => [draft.project, ...draft.added.map((span) => span.project)]));
  const found = await db
    .selectFrom("projects")
    .select(["id", "name"])
    .where(backend.isAnyOf(sql.ref("name"), [...names]))
    .execute();
  for (const { name } of found) names.delete(name);
  const made = await insertMany(
    db,
    "projects",
    Array.from(names, (name) => ({ name })),
    (insert) => insert.returning(["id", "name"]),
  );
  return new Map([...found, ...made].map(({ id, name }) => [name, id]));
}

/** Spans and annotations carry their trace's project and session, so that a query on them needs no join. */
async function relabel({ db, backend }: Writing, traces: readonly SavedTrace[]): Promise<void> {
  const changed = traces.filter(
    ({ stored, project, sessionId }) => stored && (stored.project !== project || stored.sessionId !== sessionId),
  );
  if (changed.length === 0) return;
  const labels = records<Pick<SavedTrace, "id" | "project" | "sessionId">>(
    backend,
    { id: "integer", project: "text", sessionId: "text" },
    changed,
  );
  await db
    .updateTable("spans")
    .from(labels.as("v"))
    .set((eb) => ({ project: eb.ref("v.project"), session_id: eb.ref("v.sessionId") }))
    .whereRef("spans.trace_rowid", "=", "v.id")
    .execute();
  const moved = changed.filter(({ stored, project }) => stored?.project !== project);
  for (const [project, arrivals] of Map.groupBy(moved, (trace) => trace.project)) {
    const arrived = backend.isAnyOf(
      sql.ref("trace_rowid"),
      arrivals.map(({ id }) => id),
    );
    await db.updateTable("trace_annotations").set({ project }).where(arrived).execute();
    await db
      .updateTable("span_annotations")
      .set({ project })
      .where("span_rowid", "in", db.selectFrom("spans").select("id").where(arrived))
      .execute();
  }
}

/** Writes the rows that spans hang from: projects, sessions and traces. */
export async function saveTraces(writing: Writing, drafts: readonly Draft[]): Promise<SavedTrace[]> {
  const { db } = writing;
  const projects = await projectRowids(writing, drafts);
  const placed = drafts.map((draft) => ({ ...draft, projectRowid: projects.get(draft.project) as number }));
  const sessions = await widenSessions(
    writing,
    placed.flatMap(({ sessionId, ...stay }) => (sessionId === null ? [] : { ...stay, sessionId })),
  );
  const rows = placed.map((draft) => ({
    draft,
    row: {
      trace_id: draft.traceId,
      project_rowid: draft.projectRowid,
      project_session_rowid:
        draft.sessionId === null ? null : sessions.get(sessionKey(draft.projectRowid, draft.sessionId)),
      start_time: draft.start,
      end_time: draft.end,
      project_rank: draft.projectRank,
      session_rank: draft.sessionRank,
      open_to: draft.openTo && json(draft.openTo),
    },
  }));

  const fresh = rows.filter(({ draft }) => !draft.stored).map(({ row }) => row);
  const made = await insertMany(db, "traces", fresh, (insert) => insert.returning(["id", "trace_id", "project_rowid"]));
  const grown = rows.flatMap(({ draft, row }) => (draft.stored ? { ...row, id: draft.stored.id } : []));
  await insertMany(db, "traces", grown, (insert) =>
    insert.onConflict((conflict) =>
      conflict.column("id").doUpdateSet((eb) => ({
        project_rowid: eb.ref("excluded.project_rowid"),
        project_session_rowid: eb.ref("excluded.project_session_rowid"),
        start_time: eb.ref("excluded.start_time"),
        end_time: eb.ref("excluded.end_time"),
        project_rank: eb.ref("excluded.project_rank"),
        session_rank: eb.ref("excluded.session_rank"),
        open_to: eb.ref("excluded.open_to"),
      })),
    ),
  );
  const left = rows.filter(({ draft, row }) => draft.stored?.sessionRowid !== row.project_session_rowid);
  await shrinkSessions(
    writing,
    left.map(({ draft }) => draft.stored?.sessionRowid ?? null),
  );

  const ids = new Map(made.map((row) => [`${row.project_rowid} ${row.trace_id}`, row.id]));
  const saved = placed.map((draft) => ({
    ...draft,
    id: draft.stored?.id ?? (ids.get(`${draft.projectRowid} ${draft.traceId}`) as number),
  }));
  await relabel(writing, saved);
  return saved;
}
