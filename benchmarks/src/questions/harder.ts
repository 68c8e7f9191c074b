import { compareText, type Entry, overGroups, overNumbers, topFive } from "./arithmetic.ts";
import { reliabilityScores } from "./basic.ts";
import { defineQuestion, joinedToProject, quoted, type Subject } from "./question.ts";
import type { Span, Trace } from "./trace.ts";

/** The spans that pass, each with its parent. One whose parent is absent is left out. */
function withParents({ spans }: Trace, passes: (span: Span) => boolean): { span: Span; parent: Span }[] {
  const byId = new Map<string | null, Span>(spans.map((span) => [span.id, span]));
  return spans.filter(passes).flatMap((span) => {
    const parent = byId.get(span.parentId);
    return parent ? [{ span, parent }] : [];
  });
}

const inProject = ({ project }: Subject): string => `WHERE s.project = ${quoted(project)}`;
const parentJoin = "JOIN spans up ON up.trace_rowid = s.trace_rowid AND up.span_id = s.parent_id";

/** For a question whose two statements differ only in how the spans `s` reach their project. */
const bothWays = (
  statement: (where: string, subject: Subject) => string,
): Record<"sql" | "phoenixSql", (subject: Subject) => string> => ({
  sql: (subject) => statement(inProject(subject), subject),
  phoenixSql: (subject) => statement(joinedToProject(subject), subject),
});

const phoenixModel = {
  sqlite: "json_extract(s.attributes, '$.llm.model_name')",
  postgres: "s.attributes #>> '{llm,model_name}'",
};

const failedChildren = defineQuestion({
  id: "failed-children",
  title: "Failed children by parent",
  columns: { parent_name: "text", n: "count" },
  wording: () =>
    "For each name of a parent span, how many of its direct children have the status ERROR? Leave out zeros.",
  tally: () =>
    overGroups(
      (trace) => withParents(trace, ({ failed }) => failed).map(({ parent }) => [parent.name]),
      (groups) => groups.map(({ key, count }) => ({ parent_name: key, n: count })),
    ),
  ...bothWays(
    (where) =>
      `SELECT up.name AS parent_name, count(*) AS n FROM spans s ${parentJoin} ${where} AND s.status_code = 'ERROR' GROUP BY 1`,
  ),
});

const llmByParent = defineQuestion({
  id: "llm-by-parent",
  title: "LLM time by parent's kind",
  columns: { parent_kind: "text", n: "count", mean_ms: "ms" },
  wording: () =>
    "For each kind of parent span, how many LLM spans are its direct children, and what is their average duration?",
  tally: () =>
    overGroups(
      (trace) => withParents(trace, ({ kind }) => kind === "LLM").map(({ span, parent }) => [parent.kind, span.ms]),
      (groups) => groups.map(({ key, count, first }) => ({ parent_kind: key, n: count, mean_ms: first / count })),
    ),
  ...bothWays(
    (where) =>
      `SELECT up.span_kind AS parent_kind, count(*) AS n, avg(s.latency_ms) AS mean_ms FROM spans s ${parentJoin} ${where} AND s.span_kind = 'LLM' GROUP BY 1`,
  ),
});

function retriesIn({ spans }: Trace): Entry<string>[] {
  const calls = spans
    .filter(({ kind, parentId }) => kind === "TOOL" && parentId !== null)
    .sort((a, b) => a.startUs - b.startUs || compareText(a.id, b.id));
  return [...Map.groupBy(calls, ({ parentId, name }) => `${parentId} ${name}`).values()].flatMap((tries) =>
    tries.flatMap((span, at): Entry<string>[] => (tries[at - 1]?.failed ? [[span.name, Number(span.failed)]] : [])),
  );
}

const retries = defineQuestion({
  id: "retries",
  title: "Retries by tool",
  columns: { name: "text", retries: "count", failed: "count" },
  wording: () =>
    "A TOOL span is a retry when the previous TOOL span with its name and parent has the status ERROR. For each name that has retries, how many are there, and how many of them failed too?",
  tally: () =>
    overGroups(retriesIn, (groups) =>
      groups.map(({ key, count, first }) => ({ name: key, retries: count, failed: first })),
    ),
  ...bothWays(
    (where) =>
      "SELECT name, count(*) AS retries, count(*) FILTER (WHERE status_code = 'ERROR') AS failed FROM (SELECT s.name, s.status_code, " +
      "lag(s.status_code) OVER (PARTITION BY s.trace_rowid, s.parent_id, s.name ORDER BY s.start_time, s.span_id) AS previous " +
      `FROM spans s ${where} AND s.span_kind = 'TOOL' AND s.parent_id IS NOT NULL) tries WHERE previous = 'ERROR' GROUP BY 1`,
  ),
});

const recovered = defineQuestion({
  id: "recovered",
  title: "Traces that survived a failed tool",
  columns: { n: "count" },
  wording: () => "How many traces have a TOOL span with the status ERROR and a root span without it?",
  tally: () =>
    overNumbers(
      ({ spans }) =>
        spans.some(({ kind, failed }) => kind === "TOOL" && failed) &&
        spans.some(({ parentId, failed }) => parentId === null && !failed)
          ? [1]
          : [],
      (hits) => ({ n: hits.length }),
    ),
  ...bothWays(
    (where) =>
      `SELECT count(DISTINCT s.trace_rowid) AS n FROM spans s JOIN spans root ON root.trace_rowid = s.trace_rowid AND root.parent_id IS NULL ${where} ` +
      "AND s.span_kind = 'TOOL' AND s.status_code = 'ERROR' AND root.status_code <> 'ERROR'",
  ),
});

const sessionCost = defineQuestion({
  id: "session-cost",
  title: "Five costliest sessions",
  columns: { session_id: "text", usd: "usd" },
  ranked: true,
  wording: () => "Which five sessions cost most? Costliest first.",
  tally: () =>
    overGroups<string>(
      ({ session, spans }) => (session === null ? [] : spans.map(({ usd }) => [session, usd])),
      (groups) =>
        topFive(
          groups,
          ({ first }) => first,
          ({ key }) => key,
        ).map(({ key, first }) => ({ session_id: key, usd: first })),
    ),
  sql: ({ project }) =>
    `SELECT session_id, sum(cost_usd) AS usd FROM spans WHERE project = ${quoted(project)} AND session_id IS NOT NULL AND cost_usd IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5`,
  phoenixSql: ({ project }) =>
    "SELECT e.session_id, sum(c.total_cost) AS usd FROM span_costs c JOIN traces t ON t.id = c.trace_rowid " +
    "JOIN project_sessions e ON e.id = t.project_session_rowid JOIN projects p ON p.id = t.project_rowid " +
    `WHERE p.name = ${quoted(project)} AND c.total_cost IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5`,
});

const regressionSql = (model: string, where: string, splitAt: string): string =>
  `SELECT ${model} AS model, avg(s.latency_ms) FILTER (WHERE s.start_time < ${quoted(splitAt)}) AS before_ms, ` +
  `avg(s.latency_ms) FILTER (WHERE s.start_time >= ${quoted(splitAt)}) AS after_ms FROM spans s ${where} AND s.span_kind = 'LLM' GROUP BY 1`;

const regression = defineQuestion({
  id: "regression",
  title: "Latency regression by model",
  columns: { model: "text", before_ms: "ms", after_ms: "ms" },
  wording: ({ splitAt }) =>
    `Did a model get slower? For each model, give the average duration of LLM spans that started before ${splitAt} and of the rest (null for none).`,
  tally({ splitAt }) {
    const splitUs = Date.parse(splitAt) * 1000;
    const side = (late: boolean): ReturnType<typeof overGroups> =>
      overGroups(
        ({ spans }) =>
          spans
            .filter(({ kind, startUs }) => kind === "LLM" && startUs >= splitUs === late)
            .map(({ model, ms }) => [model, ms]),
        (groups) =>
          groups.map(({ key, count, first }) => ({ model: key, [late ? "after_ms" : "before_ms"]: first / count })),
      );
    const sides = [side(false), side(true)];
    return {
      add(trace) {
        for (const tally of sides) tally.add(trace);
      },
      rows: () =>
        [
          ...Map.groupBy(
            sides.flatMap((tally) => tally.rows()),
            ({ model }) => model,
          ).values(),
        ].map((halves) => Object.assign({ before_ms: null, after_ms: null }, ...halves)),
    };
  },
  sql: (subject) => regressionSql("s.model", inProject(subject), subject.splitAt),
  phoenixSql: (subject, dialect) =>
    regressionSql(
      phoenixModel[dialect],
      joinedToProject(subject),
      dialect === "sqlite" ? subject.splitAt.slice(0, 19).replace("T", " ") : subject.splitAt,
    ),
});

const reliabilityByFailure = defineQuestion({
  id: "reliability-by-failure",
  title: "Reliability with and without errors",
  columns: { outcome: "text", n: "count", mean_score: "score" },
  wording: () =>
    'How many trail_reliability span annotations are there, and what is their average score, in traces that have a span with the status ERROR (outcome "failed") and in the others ("clean")?',
  tally: () =>
    overGroups(
      (trace) =>
        reliabilityScores(trace).map((score) => [trace.spans.some(({ failed }) => failed) ? "failed" : "clean", score]),
      (groups) => groups.map(({ key, count, first }) => ({ outcome: key, n: count, mean_score: first / count })),
    ),
  ...bothWays(
    (where) =>
      "SELECT CASE WHEN s.trace_rowid IN (SELECT trace_rowid FROM spans WHERE status_code = 'ERROR') THEN 'failed' ELSE 'clean' END AS outcome, " +
      `count(*) AS n, avg(a.score) AS mean_score FROM span_annotations a JOIN spans s ON s.id = a.span_rowid ${where} AND a.name = 'trail_reliability' GROUP BY 1`,
  ),
});

const tokensByModel = defineQuestion({
  id: "tokens-by-model",
  title: "Tokens by model",
  columns: { model: "text", tokens_in: "count", tokens_out: "count" },
  wording: () => "How many input and output tokens did the LLM spans of each model use?",
  tally: () =>
    overGroups(
      ({ spans }) =>
        spans.filter(({ kind }) => kind === "LLM").map((span) => [span.model, span.inputTokens, span.outputTokens]),
      (groups) => groups.map(({ key, first, second }) => ({ model: key, tokens_in: first, tokens_out: second })),
    ),
  sql: ({ project }) =>
    `SELECT model, coalesce(sum(input_tokens), 0) AS tokens_in, coalesce(sum(output_tokens), 0) AS tokens_out FROM spans WHERE project = ${quoted(project)} AND span_kind = 'LLM' GROUP BY 1`,
  phoenixSql: (subject, dialect) =>
    `SELECT ${phoenixModel[dialect]} AS model, coalesce(sum(s.llm_token_count_prompt), 0) AS tokens_in, ` +
    `coalesce(sum(s.llm_token_count_completion), 0) AS tokens_out FROM spans s ${joinedToProject(subject)} AND s.span_kind = 'LLM' GROUP BY 1`,
});

/** Correlations of parents and children, retries, cost by session and a regression between two windows. */
export const harderQuestions = [
  failedChildren,
  llmByParent,
  retries,
  recovered,
  sessionCost,
  regression,
  reliabilityByFailure,
  tokensByModel,
] as const;
