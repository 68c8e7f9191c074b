import { type Database, type Insertable, insertMany, sql, type Time } from "@spangate/store";
import type { Writing } from "./writing.ts";

export interface SessionStay {
  readonly projectRowid: number;
  readonly sessionId: string;
  readonly start: Time;
  readonly end: Time;
}

export const sessionKey = (projectRowid: number, sessionId: string): string => `${projectRowid} ${sessionId}`;

/** Makes or widens the sessions that traces are in, and gives their row ids by `sessionKey`. */
export async function widenSessions({ db }: Writing, stays: readonly SessionStay[]): Promise<Map<string, number>> {
  const rows = new Map<string, Insertable<Database["project_sessions"]>>();
  for (const { projectRowid, sessionId, start, end } of stays) {
    const key = sessionKey(projectRowid, sessionId);
    const row = rows.get(key) ?? { project_id: projectRowid, session_id: sessionId, start_time: start, end_time: end };
    if (start.iso < row.start_time.iso) row.start_time = start;
    if (end.iso > row.end_time.iso) row.end_time = end;
    rows.set(key, row);
  }
  const further = (column: string, than: "<" | ">"): ReturnType<typeof sql<never>> =>
    sql.raw(
      `case when excluded.${column} ${than} project_sessions.${column} then excluded.${column} else project_sessions.${column} end`,
    );
  const saved = await insertMany(db, "project_sessions", [...rows.values()], (insert) =>
    insert
      .onConflict((conflict) =>
        conflict
          .columns(["session_id", "project_id"])
          .doUpdateSet({ start_time: further("start_time", "<"), end_time: further("end_time", ">") }),
      )
      .returning(["id", "project_id", "session_id"]),
  );
  return new Map(saved.map((row) => [sessionKey(row.project_id, row.session_id), row.id]));
}

/** Fits sessions that lost a trace to the traces that they still have, and drops those that have none. */
export async function shrinkSessions({ db, backend }: Writing, rowids: readonly (number | null)[]): Promise<void> {
  const ids = rowids.filter((id) => id !== null);
  if (ids.length === 0) return;
  const among = backend.isAnyOf(sql.ref("project_sessions.id"), ids);
  const itsTraces = sql.raw(`from ${backend.table("traces")} t where t.project_session_rowid = project_sessions.id`);
  await db
    .deleteFrom("project_sessions")
    .where(among)
    .where(sql<boolean>`not exists (select 1 ${itsTraces})`)
    .execute();
  await db
    .updateTable("project_sessions")
    .set({
      start_time: sql`(select min(t.start_time) ${itsTraces})`,
      end_time: sql`(select max(t.end_time) ${itsTraces})`,
    })
    .where(among)
    .execute();
}
