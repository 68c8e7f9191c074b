import { spanKinds } from "@spangate/traces";
import { mean, sum, topFive, WINDOW_MS, windowOf } from "../../questions/arithmetic.ts";
import type { QuestionId, Row, Subject } from "../../questions/index.ts";
import type { Cell } from "../../questions/question.ts";
import type { Annotation, Lookups } from "./lookups.ts";
import { call, type Plan, together } from "./plan.ts";

const llm = { span_kinds: ["LLM"] };
const failed = { status_codes: ["ERROR"] };

const groups = <Item>(items: readonly Item[], key: (item: Item) => Cell): [Cell, Item[]][] => [
  ...Map.groupBy(items, key),
];
const meanMs = (spans: readonly { latency_ms: number }[]): number | null => mean(spans.map((span) => span.latency_ms));
const traceIds = (spans: readonly { trace_id: string }[]): Set<string> => new Set(spans.map((span) => span.trace_id));

function* reliabilityScores(find: Lookups): Plan<(Annotation & { score: number })[]> {
  return (yield* find.annotations("trail_reliability")).flatMap(({ trace_id, score }) =>
    score === null ? [] : [{ trace_id, score }],
  );
}

/** Enough for the slowest twentieth of 2,000 spans, so that it can be asked for before the count is known. */
const LIKELY_TAIL = 100;

function* p95(find: Lookups): Plan<Row[]> {
  const slowest = (most: number): Plan<{ latency_ms: number }[]> =>
    find.spans({ ...llm, sort: "latency_ms" }, ["latency_ms"], most);
  const [count, likely] = yield* together([find.countSpans(llm), slowest(LIKELY_TAIL)]);
  if (count === 0) return [{ p95_ms: null }];
  const fromTop = (count - 1) * 0.05;
  const needed = Math.ceil(fromTop) + 1;
  const tail = needed > likely.length ? yield* slowest(needed) : likely;
  const [high = 0, low = high] = tail.slice(Math.floor(fromTop)).map((span) => span.latency_ms);
  return [{ p95_ms: high - (high - low) * (fromTop % 1) }];
}

/** A call for one window costs about as many tokens as the start times of this many spans. */
const SPANS_PER_CALL = 7;

function* windows(find: Lookups): Plan<Row[]> {
  const { first_trace_at, last_trace_at, span_count } = JSON.parse(
    yield* call("getProject", { project_identifier: find.project }),
  );
  const first = Date.parse(windowOf(Date.parse(first_trace_at)));
  const spanned = Math.floor((Date.parse(last_trace_at) - first) / WINDOW_MS) + 1;
  const counted = spanned * SPANS_PER_CALL < span_count ? spanned : 0;
  const edge = (at: number): string => `${new Date(first + at * WINDOW_MS).toISOString().slice(0, 19)}Z`;
  const [counts, later] = yield* together([
    together(
      Array.from({ length: counted }, (_, at) => find.countSpans({ start_time: edge(at), end_time: edge(at + 1) })),
    ),
    find.spans({ start_time: edge(counted) }, ["start_time"]),
  ]);
  return [
    ...counts.map((n, at) => ({ start: edge(at), n })).filter(({ n }) => n > 0),
    ...groups(later, (span) => windowOf(Date.parse(span.start_time))).map(([start, { length }]) => ({
      start,
      n: length,
    })),
  ];
}

/** Few enough that their rows fit in one page, so that no list of ids is sent twice. */
const IDS_PER_CALL = 600;

/** Groups spans by a field of their parent's. */
function* byParent<Child extends { parent_id: string | null }>(
  find: Lookups,
  children: Child[],
  field: "name" | "span_kind",
): Plan<[Cell, Child[]][]> {
  const ids = [...new Set(children.flatMap((child) => child.parent_id ?? []))];
  const batches = Array.from({ length: Math.ceil(ids.length / IDS_PER_CALL) }, (_, at) =>
    ids.slice(at * IDS_PER_CALL, (at + 1) * IDS_PER_CALL),
  );
  const parents = yield* together(batches.map((span_ids) => find.spans({ span_ids }, ["span_id", field])));
  const values = new Map<string | null, string>(parents.flat().map((parent) => [parent.span_id, parent[field]]));
  return groups(children, (child) => values.get(child.parent_id) ?? null).filter(([value]) => value !== null);
}

/** For each question, the cheapest way that we know to get its exact answer from the retrieval tools. */
export const retrievalPlans: Record<QuestionId, (find: Lookups, subject: Subject) => Plan<Row[]>> = {
  *"high-impact"(find) {
    const annotation = { name: "trail_error", min_score: 1, max_score: 1 };
    return [{ n: traceIds(yield* find.spans({ annotation }, ["trace_id"])).size }];
  },
  p95,
  windows,
  // One list for each kind, since their pages can share turns, as the pages of a single list cannot.
  *"mean-duration"(find) {
    const byKind = yield* together(spanKinds.map((kind) => find.spans({ span_kinds: [kind] }, ["latency_ms"])));
    return [{ mean_ms: meanMs(byKind.flat()) }];
  },
  *longest(find) {
    // The tool breaks ties in another way, so the list must reach past any tie for fifth place.
    for (let most = 6; ; most *= 10) {
      const spans = yield* find.spans({ sort: "latency_ms" }, ["span_id", "name", "latency_ms"], most);
      if (spans.length < most || spans.at(-1)?.latency_ms !== spans[4]?.latency_ms) {
        return topFive(
          spans,
          (span) => span.latency_ms,
          (span) => span.span_id,
        );
      }
    }
  },
  *kinds(find) {
    const counts = yield* together(spanKinds.map((kind) => find.countSpans({ span_kinds: [kind] })));
    return spanKinds.map((span_kind, at) => ({ span_kind, n: counts[at] ?? 0 })).filter(({ n }) => n > 0);
  },
  // A span can have several annotations of one name, so getSpans' smaller rows would not do here or for the scores.
  *"tool-errors"(find) {
    return [{ n: (yield* find.annotations("trail_error", { label: "Tool-related" })).length }];
  },
  *reliability(find) {
    return [{ mean_score: mean((yield* reliabilityScores(find)).map(({ score }) => score)) }];
  },
  *"failed-children"(find) {
    const found = yield* byParent(find, yield* find.spans(failed, ["parent_id"]), "name");
    return found.map(([parent_name, { length }]) => ({ parent_name, n: length }));
  },
  *"llm-by-parent"(find) {
    const found = yield* byParent(find, yield* find.spans(llm, ["parent_id", "latency_ms"]), "span_kind");
    return found.map(([parent_kind, spans]) => ({ parent_kind, n: spans.length, mean_ms: meanMs(spans) }));
  },
  *retries(find) {
    const calls = yield* find.spans({ span_kinds: ["TOOL"], order: "asc" }, ["parent_id", "name", "status_code"]);
    const retries = groups(calls, ({ parent_id, name }) => parent_id && `${parent_id} ${name}`).flatMap(
      ([siblings, tries]) => (siblings === null ? [] : tries.filter((_, at) => tries[at - 1]?.status_code === "ERROR")),
    );
    return groups(retries, (span) => span.name).map(([name, spans]) => ({
      name,
      retries: spans.length,
      failed: spans.filter((span) => span.status_code === "ERROR").length,
    }));
  },
  *recovered(find) {
    const [tools, roots] = yield* together([
      find.spans({ span_kinds: ["TOOL"], ...failed }, ["trace_id"]),
      find.spans({ parent_id: null, status_codes: ["OK", "UNSET"] }, ["trace_id"]),
    ]);
    const sound = traceIds(roots);
    return [{ n: traceIds(tools.filter((span) => sound.has(span.trace_id))).size }];
  },
  *"session-cost"(find) {
    const sessions = (yield* find.sessions()).map(({ session_id, cost_usd }) => ({ session_id, usd: cost_usd ?? 0 }));
    return topFive(
      sessions,
      ({ usd }) => usd,
      ({ session_id }) => session_id,
    );
  },
  *regression(find, { splitAt }) {
    const [before, after] = yield* together([
      find.spans({ ...llm, end_time: splitAt }, ["model", "latency_ms"]),
      find.spans({ ...llm, start_time: splitAt }, ["model", "latency_ms"]),
    ]);
    return groups([...before, ...after], (span) => span.model).map(([model]) => ({
      model,
      before_ms: meanMs(before.filter((span) => span.model === model)),
      after_ms: meanMs(after.filter((span) => span.model === model)),
    }));
  },
  *"reliability-by-failure"(find) {
    const [scores, errors] = yield* together([reliabilityScores(find), find.spans(failed, ["trace_id"])]);
    const withErrors = traceIds(errors);
    return groups(scores, ({ trace_id }) => (withErrors.has(trace_id) ? "failed" : "clean")).map(([outcome, own]) => ({
      outcome,
      n: own.length,
      mean_score: mean(own.map(({ score }) => score)),
    }));
  },
  *"tokens-by-model"(find) {
    const calls = yield* find.spans(llm, ["model", "input_tokens", "output_tokens"]);
    return groups(calls, (span) => span.model).map(([model, spans]) => ({
      model,
      tokens_in: sum(spans.map((span) => span.input_tokens ?? 0)),
      tokens_out: sum(spans.map((span) => span.output_tokens ?? 0)),
    }));
  },
};
