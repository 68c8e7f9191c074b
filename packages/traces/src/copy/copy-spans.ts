import { localCaller } from "@spangate/core";
import { type RawBuilder, type SourceDatabase, sql } from "@spangate/store";
import type { NormalSpan } from "../normalise/normalise.ts";
import { UnstorableSpan } from "../normalise/storable.ts";
import type { Admitted } from "../writer/admit.ts";
import { type Copying, remark } from "./copying.ts";
import type { TablePlan } from "./plan.ts";
import { bounded, findRows, keyOf, pagesOf, type Row, tableOf } from "./rows.ts";
import {
  fromPhoenix,
  fromSpangate,
  listedCost,
  type SpangateSpan,
  type StoredSpan,
  withRecordedCost,
} from "./stored-span.ts";
import { labelOf } from "./translate.ts";

type Columns = SourceDatabase["columns"];

const spanKey = ["span_id", "trace_rowid"];

const asText = (alias: string, ...names: string[]): string[] =>
  names.map((name) => `cast(${alias}.${name} as text) as ${name}`);

/** The spans `s` with these row ids, and their payloads `y`. */
function spansAt({ source, fromPhoenix }: Copying, rows: readonly Row[], joins = sql``): RawBuilder<unknown> {
  const payloads = fromPhoenix ? sql`` : sql`join ${tableOf(source, "span_payloads")} y on y.span_rowid = s.id`;
  const among = source.backend.isAnyOf(
    sql.ref("s.id"),
    rows.map((row) => row.id as number),
  );
  return sql`${tableOf(source, "spans")} s ${payloads} ${joins} where ${among} order by s.id`;
}

async function readSizes(copying: Copying, rows: readonly Row[]): Promise<{ id: number; bytes: number }[]> {
  const large = copying.fromPhoenix
    ? ["s.attributes", "s.events"]
    : ["y.attributes", "y.events", "y.links", "y.resource"];
  const bytes = sql.raw(large.map((name) => `octet_length(cast(${name} as text))`).join(" + "));
  const query = sql<{ id: number; bytes: number }>`select s.id, ${bytes} as bytes from ${spansAt(copying, rows)}`;
  return (await query.execute(copying.source.db)).rows;
}

async function readSpans(copying: Copying, columns: Columns, rows: readonly Row[]): Promise<StoredSpan[]> {
  const { backend, db } = copying.source;
  const priced = columns.has("span_costs") && columns.has("generative_models");
  const cells = [
    "s.id, s.trace_rowid, s.span_id, s.parent_id, s.name, s.span_kind, s.start_time, s.end_time, s.status_code",
    "s.status_message, r.trace_id, p.name as project, e.session_id",
    ...(priced ? ["c.total_cost, c.prompt_cost, c.completion_cost, m.is_built_in"] : []),
    ...(copying.fromPhoenix
      ? asText("s", "attributes", "events")
      : [
          "s.model, s.provider, s.tool_name, y.input, y.output, y.otel_kind",
          ...asText("y", "attributes", "events", "links", "resource", "scope"),
        ]),
  ];
  const joins = [
    `join ${backend.table("traces")} r on r.id = s.trace_rowid`,
    `join ${backend.table("projects")} p on p.id = r.project_rowid`,
    `left join ${backend.table("project_sessions")} e on e.id = r.project_session_rowid`,
    ...(priced
      ? [
          `left join ${backend.table("span_costs")} c on c.span_rowid = s.id`,
          `left join ${backend.table("generative_models")} m on m.id = c.model_id`,
        ]
      : []),
  ];
  const from = spansAt(copying, rows, sql.raw(joins.join(" ")));
  return (await sql<StoredSpan>`select ${sql.raw(cells.join(", "))} from ${from}`.execute(db)).rows;
}

/** A store's costs stay as they were. Phoenix's stay where we have no price, or its operator set the price. */
function interpret(copying: Copying, stored: StoredSpan): NormalSpan {
  const span = copying.fromPhoenix ? fromPhoenix(stored) : fromSpangate(stored as SpangateSpan);
  if (stored.total_cost == null || !span.usage || span.usage.cost !== undefined) return span;
  const listed = listedCost(span, copying.prices);
  if (listed === stored.total_cost) return span;
  if (!copying.fromPhoenix) return withRecordedCost(span, stored);
  const say = (text: string): void => remark(copying, "spans", text, JSON.stringify(span.model));
  if (listed === undefined || stored.is_built_in === false) {
    say("keep Phoenix's cost, since our price list lacks the model or its price was set in Phoenix");
    return withRecordedCost(span, stored);
  }
  if (Math.abs(listed - stored.total_cost) > stored.total_cost / 100)
    say("differ from Phoenix's cost by over 1% at our prices");
  return span;
}

/** A span of a trace that shares its id with another is written as a caller who sees only its own. */
function requestsFor(copying: Copying, spans: readonly StoredSpan[]): Admitted[] {
  const groups = Map.groupBy(spans, (span) =>
    copying.keys.get("namesakes", span.trace_rowid) ? span.project : undefined,
  );
  return Array.from(groups, ([project, group]) => ({
    caller: project === undefined ? localCaller : { ...localCaller, projects: [project] },
    rejected: [],
    spans: group.flatMap((stored) => {
      try {
        return interpret(copying, stored);
      } catch (error) {
        const reason = error instanceof UnstorableSpan ? `: ${error.message}` : " for a malformed time or JSON value";
        remark(copying, "spans", `left out${reason}`, `id ${stored.id}`, true);
        return [];
      }
    }),
  }));
}

/** Notes where these spans are in the target, and gives those that it lacks. */
async function locate(
  copying: Copying,
  keys: Pick<TablePlan, "name" | "columns">,
  rows: readonly Row[],
): Promise<Row[]> {
  const found = await findRows(copying.target, keys, spanKey, rows);
  return rows.filter((row) => {
    const stored = found.get(keyOf(row, spanKey))?.[0];
    if (stored) copying.keys.set("spans.id", row.id, stored.id);
    return !stored;
  });
}

/** Only the keys of every span are read. The rest is read for those that the target lacks. */
export async function copySpans(copying: Copying, plan: TablePlan, columns: Columns): Promise<void> {
  const keys = {
    ...plan,
    columns: new Map([...plan.columns].filter(([name]) => name === "id" || spanKey.includes(name))),
  };
  for await (const page of pagesOf(copying.source, keys)) {
    const rows = page.flatMap((row) => {
      const trace_rowid = copying.keys.get("traces.id", row.trace_rowid);
      if (trace_rowid !== undefined) return { ...row, trace_rowid };
      remark(copying, plan.name, "left out, since their row of traces was not copied", labelOf(row));
      return [];
    });
    const missing = await locate(copying, keys, rows);
    copying.count(plan.name, { repeated: rows.length - missing.length });
    if (missing.length === 0) continue;
    for (const part of bounded(await readSizes(copying, missing))) {
      const requests = requestsFor(copying, await readSpans(copying, columns, part));
      for (const { added, repeated } of await copying.writer.writeGroup(requests))
        copying.count(plan.name, { added, repeated });
    }
    await locate(copying, keys, missing);
  }
}
