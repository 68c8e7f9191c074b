import { claimRowids, insertMany, sql, time } from "@spangate/store";
import { usageOf } from "../normalise/usage.ts";
import type { PriceList } from "../prices/price-list.ts";
import { chargeOf, type SpanCharge, saveCharges, usageColumns } from "./charges.ts";
import { records } from "./records.ts";
import { type Standing, shareOf } from "./roll-up.ts";
import { type Change, type Plan, reportedBy } from "./standings.ts";
import type { Writing } from "./writing.ts";

const standingTypes = {
  subtree_errors: "integer",
  subtree_input: "integer",
  subtree_output: "integer",
  usage_covered: "integer",
  usage_counted: "boolean",
  cycle_cut: "boolean",
} as const;

const usageTypes = {
  llm_token_count_prompt: "integer",
  llm_token_count_completion: "integer",
  input_tokens: "integer",
  output_tokens: "integer",
  cached_tokens: "integer",
  cost_usd: "real",
} as const;

interface StandingColumns extends Record<`subtree_${"errors" | "input" | "output"}`, number | null> {
  readonly usage_covered: number;
  readonly usage_counted: boolean;
  readonly cycle_cut: boolean;
}

function standingColumns({ totals, counted, covered, cut }: Standing): StandingColumns {
  return {
    subtree_errors: totals?.errors ?? null,
    subtree_input: totals?.input ?? null,
    subtree_output: totals?.output ?? null,
    usage_covered: covered,
    usage_counted: counted,
    cycle_cut: cut,
  };
}

export async function insertSpans(writing: Writing, traces: Plan["traces"], prices: PriceList): Promise<void> {
  const entries = traces.flatMap(({ trace, standings }) =>
    trace.added.map((span) => {
      const standing = standings.get(span.spanId) as Standing;
      return { trace, span, standing, charge: chargeOf(span, standing, prices) };
    }),
  );
  const copied = entries.every(({ span }) => span.rowid !== undefined);
  if (copied) entries.sort((a, b) => Number(a.span.rowid) - Number(b.span.rowid));
  const wanted = copied ? entries.map(({ span }) => Number(span.rowid)) : [];
  const claimed = await claimRowids(writing.db, writing.backend, "spans", wanted);
  const rows = entries.map(({ trace, span, standing, charge }, at) => ({
    ...(copied && { id: claimed[at] }),
    trace_rowid: trace.id,
    trace_id: trace.traceId,
    project: trace.project,
    session_id: trace.sessionId,
    span_id: span.spanId,
    parent_id: span.parentId,
    name: span.name,
    span_kind: span.kind,
    start_time: span.start,
    end_time: span.end,
    latency_ms: span.latencyMs,
    status_code: span.statusCode,
    status_message: span.statusMessage,
    model: span.model,
    provider: span.provider,
    tool_name: span.toolName,
    reported_input: reportedBy(span)?.input ?? null,
    reported_output: reportedBy(span)?.output ?? null,
    reported_cost: reportedBy(span)?.cost ?? false,
    ...usageColumns(charge),
    ...standingColumns(standing),
  }));
  const saved = await insertMany(writing.db, "spans", rows, (insert) => insert.returning("id"));
  // Rows come back in no promised order, but their ids rise in the order that they were inserted.
  const ids = saved.map((row) => row.id).sort((a, b) => a - b);
  await insertMany(
    writing.db,
    "span_payloads",
    entries.map(({ span }, at) => ({ span_rowid: ids[at] as number, ...span.payload })),
  );
  await saveCharges(
    writing,
    entries.flatMap(({ trace, charge }, at) =>
      charge ? { spanRowid: ids[at] as number, traceRowid: trace.id, charge } : [],
    ),
  );
}

async function updateSpans<Row extends { id: number }>(
  { db, backend }: Writing,
  types: Readonly<Record<Exclude<keyof Row, "id">, "integer" | "real" | "boolean">>,
  rows: readonly Row[],
): Promise<void> {
  if (rows.length === 0) return;
  const assignments = Object.keys(types).map((name) => `${name} = v.${name}`);
  await sql`update ${sql.raw(backend.table("spans"))} as s set ${sql.raw(assignments.join(", "))}
    from ${records<Row>(backend, { id: "integer", ...types } as never, rows)} v where s.id = v.id`.execute(db);
}

/** When a span's share of its usage changes, the usage is read again from its attributes. */
async function chargesRestored(
  { db, backend }: Writing,
  standings: ReadonlyMap<number, Standing>,
  prices: PriceList,
): Promise<SpanCharge[]> {
  if (standings.size === 0) return [];
  const rows = await db
    .selectFrom("spans as s")
    .innerJoin("span_payloads as y", "y.span_rowid", "s.id")
    .select(["s.id", "s.trace_rowid", "s.model", "s.provider", "s.start_time", "y.attributes"])
    .where(backend.isAnyOf(sql.ref("s.id"), [...standings.keys()]))
    .execute();
  return rows.flatMap((row) => {
    const charge = chargeOf(
      { ...row, usage: usageOf(row.attributes), start: time(row.start_time) },
      standings.get(row.id) as Standing,
      prices,
    );
    return charge ? { spanRowid: row.id, traceRowid: row.trace_rowid, charge } : [];
  });
}

export async function applyChanges(writing: Writing, changes: readonly Change[], prices: PriceList): Promise<void> {
  await updateSpans(
    writing,
    standingTypes,
    changes.map(({ span, now }) => ({ id: span.id, ...standingColumns(now) })),
  );
  const turned = changes.filter(({ span, now }) => shareOf(now) !== shareOf(span.stored));
  const dropped = turned.filter(({ now }) => !now.counted).map(({ span }) => span.id);
  const restored = await chargesRestored(
    writing,
    new Map(turned.filter(({ now }) => now.counted).map(({ span, now }) => [span.id, now])),
    prices,
  );
  await updateSpans(writing, usageTypes, [
    ...dropped.map((id) => ({ id, ...usageColumns(undefined) })),
    ...restored.map(({ spanRowid, charge }) => ({ id: spanRowid, ...usageColumns(charge) })),
  ]);
  if (turned.length > 0)
    await writing.db
      .deleteFrom("span_costs")
      .where(
        writing.backend.isAnyOf(
          sql.ref("span_rowid"),
          turned.map(({ span }) => span.id),
        ),
      )
      .execute();
  await saveCharges(writing, restored);
}
