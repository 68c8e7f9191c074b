import { type Caller, seesProject } from "@spangate/core";
import { type Time, time } from "@spangate/store";
import type { NormalSpan } from "../normalise/normalise.ts";
import { storedSpanIds } from "./stored-tree.ts";
import type { Writing } from "./writing.ts";

/** The spans of one request, each in a project that its caller may write to. */
export interface Batch {
  readonly caller: Caller;
  readonly spans: readonly NormalSpan[];
}

export interface StoredTrace {
  readonly id: number;
  readonly project: string;
  readonly sessionId: string | null;
  readonly sessionRowid: number | null;
}

/** A trace as it will be once its new spans are stored. */
export interface Draft {
  readonly traceId: string;
  readonly stored: StoredTrace | undefined;
  project: string;
  projectRank: string | null;
  sessionId: string | null;
  sessionRank: string | null;
  /** The projects that all of its senders could write. */
  openTo: Caller["projects"];
  start: Time;
  end: Time;
  /** Of the span ids that were sent, those that the trace has by now. */
  readonly has: Set<string>;
  readonly added: NormalSpan[];
}

async function storedDrafts(writing: Writing, spans: readonly NormalSpan[]): Promise<Map<string, Draft[]>> {
  const { db, backend } = writing;
  const sent = Map.groupBy(spans, (span) => span.traceId);
  const rows = await db
    .selectFrom("traces as t")
    .innerJoin("projects as p", "p.id", "t.project_rowid")
    .leftJoin("project_sessions as e", "e.id", "t.project_session_rowid")
    .selectAll("t")
    .select(["p.name as project", "e.session_id"])
    .where((eb) => backend.isAnyOf(eb.ref("t.trace_id"), [...sent.keys()]))
    .execute();
  const keys = rows.flatMap((row) =>
    (sent.get(row.trace_id) ?? []).map(({ spanId }) => ({ trace: row.id, span: spanId })),
  );
  const known = await storedSpanIds(writing, keys);
  const drafts = rows
    .sort((a, b) => a.id - b.id)
    .map((row) => ({
      traceId: row.trace_id,
      stored: { id: row.id, project: row.project, sessionId: row.session_id, sessionRowid: row.project_session_rowid },
      project: row.project,
      projectRank: row.project_rank,
      sessionId: row.session_id,
      sessionRank: row.session_rank,
      openTo: row.open_to,
      start: time(row.start_time),
      end: time(row.end_time),
      has: new Set(known.get(row.id)?.map((key) => key.span)),
      added: [],
    }));
  return Map.groupBy(drafts, (draft) => draft.traceId);
}

function emptyDraft({ traceId, project, start, end }: NormalSpan): Draft {
  const unranked = { projectRank: null, sessionId: null, sessionRank: null };
  return { traceId, stored: undefined, project, ...unranked, openTo: null, start, end, has: new Set(), added: [] };
}

function add(draft: Draft, span: NormalSpan, sender: Caller): void {
  draft.openTo = draft.openTo?.filter((project) => seesProject(sender, project)) ?? sender.projects;
  draft.has.add(span.spanId);
  draft.added.push(span);
  if (span.start.iso < draft.start.iso) draft.start = span.start;
  if (span.end.iso > draft.end.iso) draft.end = span.end;
  if (draft.projectRank === null || span.rank < draft.projectRank) {
    draft.project = span.project;
    draft.projectRank = span.rank;
  }
  if (span.sessionId !== null && (draft.sessionRank === null || span.rank < draft.sessionRank)) {
    draft.sessionId = span.sessionId;
    draft.sessionRank = span.rank;
  }
}

/**
 * Puts each new span in its trace, and counts them by batch. For a caller, a trace in a project that it cannot see
 * does not exist: its spans start a trace of their own, so it neither changes the other nor learns of it.
 * Nor does a span join a trace one of whose senders could not write the span's project. That sender would get to read
 * the span, or its own spans would be moved to that project.
 */
export async function draftTraces(
  writing: Writing,
  batches: readonly Batch[],
): Promise<{ drafts: Draft[]; added: number[] }> {
  const byTraceId = await storedDrafts(
    writing,
    batches.flatMap((batch) => batch.spans),
  );
  const added = batches.map(({ caller, spans }) => {
    let count = 0;
    for (const span of spans) {
      const namesakes = byTraceId.get(span.traceId) ?? [];
      const seen = namesakes.filter(
        ({ project, openTo }) => seesProject(caller, project) && (openTo?.includes(span.project) ?? true),
      );
      if (seen.some((draft) => draft.has.has(span.spanId))) continue;
      const draft = seen.find(({ project }) => project === span.project) ?? seen[0] ?? emptyDraft(span);
      if (seen.length === 0) byTraceId.set(span.traceId, [...namesakes, draft]);
      add(draft, span, caller);
      count++;
    }
    return count;
  });
  return { drafts: [...byTraceId.values()].flat().filter((draft) => draft.added.length > 0), added };
}
