import { type Database, type RawBuilder, type Selectable, sql } from "@spangate/store";
import type { SpanKind } from "../normalise/conventions.ts";
import { records } from "./records.ts";
import type { Standing, TreeSpan } from "./roll-up.ts";
import type { Writing } from "./writing.ts";

export interface SpanKey {
  readonly trace: number;
  readonly span: string;
}

export interface StoredSpan extends TreeSpan {
  readonly id: number;
  readonly trace: number;
  readonly stored: Standing;
}

type Row = Selectable<Database["spans"]>;

const treeColumns = sql.raw(`s.id, s.trace_rowid, s.span_id, s.parent_id, s.span_kind, s.status_code, s.reported_input,
  s.reported_output, s.reported_cost, s.usage_counted, s.usage_covered, s.cycle_cut,
  s.subtree_errors, s.subtree_input, s.subtree_output`);

function toStoredSpan(row: Row): StoredSpan {
  const { reported_input: input, subtree_errors: errors } = row;
  return {
    id: row.id,
    trace: row.trace_rowid,
    spanId: row.span_id,
    parentId: row.parent_id,
    kind: row.span_kind as SpanKind,
    failed: row.status_code === "ERROR",
    reported: input === null ? null : { input, output: row.reported_output ?? 0, cost: row.reported_cost },
    stored: {
      counted: row.usage_counted,
      covered: row.usage_covered,
      cut: row.cycle_cut,
      totals: errors === null ? null : { errors, input: row.subtree_input ?? 0, output: row.subtree_output ?? 0 },
    },
  };
}

async function read({ db }: Writing, query: RawBuilder<Row>): Promise<StoredSpan[]> {
  return (await query.execute(db)).rows.map(toStoredSpan);
}

const spansTable = ({ backend }: Writing): RawBuilder<unknown> => sql.raw(backend.table("spans"));

/**
 * The end of a FROM clause that looks up the spans `s` by index for each row before it. Where one trace is most of the
 * table, or most spans share a parent, statistics would have either planner read the whole trace for a few keys.
 */
function lookUp(
  { backend }: Writing,
  column: "span_id" | "parent_id",
  value: string,
  trace: string,
): RawBuilder<unknown> {
  const found = `${backend.table("spans")} s ${backend.indexedBy("spans", column, "trace_rowid")}
    where s.${column} = ${value} and s.trace_rowid = ${trace}`;
  return sql.raw(
    backend.dialect === "sqlite"
      ? `cross join ${found}`
      : `cross join lateral (select * from ${found} offset 0) s where true`,
  );
}

function byKeys(writing: Writing, keys: readonly SpanKey[], column: "span_id" | "parent_id"): RawBuilder<unknown> {
  const wanted = records(writing.backend, { trace: "integer", span: "text" }, keys);
  return sql`${wanted} k ${lookUp(writing, column, "k.span", "k.trace")}`;
}

/** Those of the keys that are stored, by trace. A write that adds to stored traces starts here, and goes on by key. */
export async function storedSpanIds(writing: Writing, keys: readonly SpanKey[]): Promise<Map<number, SpanKey[]>> {
  if (keys.length === 0) return new Map();
  await writing.backend.preferLookups(writing.db);
  const { rows } = await sql<SpanKey>`select k.trace, k.span from ${byKeys(writing, keys, "span_id")}`.execute(
    writing.db,
  );
  return Map.groupBy(rows, (key) => key.trace);
}

export async function childrenOf(writing: Writing, keys: readonly SpanKey[]): Promise<StoredSpan[]> {
  return keys.length === 0 ? [] : read(writing, sql`select ${treeColumns} from ${byKeys(writing, keys, "parent_id")}`);
}

/** These spans and their ancestors, `levels` in all. */
export function lineOf(writing: Writing, keys: readonly SpanKey[], levels: number): Promise<StoredSpan[]> {
  const spans = spansTable(writing);
  return read(
    writing,
    sql`with recursive line(id, trace_rowid, parent_id, level) as (
          select s.id, s.trace_rowid, s.parent_id, 1 from ${byKeys(writing, keys, "span_id")}
          union
          select s.id, s.trace_rowid, s.parent_id, l.level + 1 from line l
          ${lookUp(writing, "span_id", "l.parent_id", "l.trace_rowid")} and l.level < ${levels})
        select ${treeColumns} from ${spans} s where s.id in (select id from line)`,
  );
}

export function wholeTrace(writing: Writing, trace: number): Promise<StoredSpan[]> {
  return read(writing, sql`select ${treeColumns} from ${spansTable(writing)} s where s.trace_rowid = ${trace}`);
}
