import { mean, overGroups, overNumbers, percentile, topFive, windowOf } from "./arithmetic.ts";
import { defineQuestion, joinedToProject, quoted, type Subject } from "./question.ts";
import type { Span, Trace } from "./trace.ts";

const annotationsOf = (subject: Subject): string =>
  `FROM span_annotations sa JOIN spans s ON s.id = sa.span_rowid ${joinedToProject(subject)}`;

export const reliabilityScores = ({ labels }: Trace): number[] =>
  labels.flatMap(({ name, score }) => (name === "trail_reliability" && score !== null ? [score] : []));

const highImpact = defineQuestion({
  id: "high-impact",
  title: "High-impact error count",
  columns: { n: "count" },
  wording: () => "How many traces hit a high-impact error (a span annotation trail_error with score 1.0)?",
  tally: () =>
    overNumbers(
      ({ labels }) => (labels.some(({ name, score }) => name === "trail_error" && score === 1) ? [1] : []),
      (hits) => ({ n: hits.length }),
    ),
  sql: ({ project }) =>
    `SELECT count(DISTINCT s.trace_rowid) AS n FROM span_annotations a JOIN spans s ON s.id = a.span_rowid WHERE a.project = ${quoted(project)} AND a.name = 'trail_error' AND a.score = 1.0`,
  phoenixSql: (subject) =>
    `SELECT COUNT(DISTINCT t.id) AS n ${annotationsOf(subject)} AND sa.name = 'trail_error' AND sa.score = 1.0`,
});

const p95 = defineQuestion({
  id: "p95",
  title: "p95 LLM-span duration",
  columns: { p95_ms: "ms" },
  wording: () => "What is the p95 duration of LLM spans, with linear interpolation?",
  tally: () =>
    overNumbers(
      ({ spans }) => spans.filter(({ kind }) => kind === "LLM").map(({ ms }) => ms),
      (durations) => ({ p95_ms: percentile(durations, 95) }),
    ),
  sql: ({ project }) =>
    `SELECT percentile(latency_ms, 95) AS p95_ms FROM spans WHERE project = ${quoted(project)} AND span_kind = 'LLM'`,
  phoenixSql: (subject) =>
    `SELECT percentile(s.latency_ms, 95) AS p95_ms FROM spans s ${joinedToProject(subject)} AND s.span_kind = 'LLM'`,
});

const nativeWindow = {
  sqlite: "datetime(unixepoch(s.start_time) / 600 * 600, 'unixepoch')",
  postgres: "date_bin('10 minutes', s.start_time, '2000-01-01T00:00:00Z')",
};

const windows = defineQuestion({
  id: "windows",
  title: "10-minute time buckets",
  columns: { start: "time", n: "count" },
  wording: () => "How many spans started in each 10-minute window (UTC, aligned to the hour, empty ones left out)?",
  tally: () =>
    overGroups(
      ({ spans }) => spans.map(({ startUs }) => [windowOf(Math.floor(startUs / 1000))]),
      (groups) => groups.map(({ key, count }) => ({ start: key, n: count })),
    ),
  sql: ({ project }) =>
    `SELECT time_bucket('10 minutes', start_time) AS start, count(*) AS n FROM spans WHERE project = ${quoted(project)} GROUP BY 1 ORDER BY 1`,
  phoenixSql: (subject, dialect) =>
    `SELECT ${nativeWindow[dialect]} AS start, count(*) AS n FROM spans s ${joinedToProject(subject)} GROUP BY 1 ORDER BY 1`,
});

const meanDuration = defineQuestion({
  id: "mean-duration",
  title: "Average span duration",
  columns: { mean_ms: "ms" },
  wording: () => "What is the average span duration?",
  tally: () =>
    overNumbers(
      ({ spans }) => spans.map(({ ms }) => ms),
      (durations) => ({ mean_ms: mean(durations) }),
    ),
  sql: ({ project }) => `SELECT avg(latency_ms) AS mean_ms FROM spans WHERE project = ${quoted(project)}`,
  phoenixSql: (subject) => `SELECT avg(s.latency_ms) AS mean_ms FROM spans s ${joinedToProject(subject)}`,
});

const longest = defineQuestion({
  id: "longest",
  title: "Five longest spans",
  columns: { span_id: "text", name: "text", latency_ms: "ms" },
  ranked: true,
  wording: () => "Which five spans took longest? Longest first, ties by span id.",
  tally() {
    let top: Span[] = [];
    return {
      add({ spans }) {
        top = topFive(
          [...top, ...spans],
          ({ ms }) => ms,
          ({ id }) => id,
        );
      },
      rows: () => top.map(({ id, name, ms }) => ({ span_id: id, name, latency_ms: ms })),
    };
  },
  sql: ({ project }) =>
    `SELECT span_id, name, latency_ms FROM spans WHERE project = ${quoted(project)} ORDER BY latency_ms DESC, span_id LIMIT 5`,
  phoenixSql: (subject) =>
    `SELECT s.span_id, s.name, s.latency_ms FROM spans s ${joinedToProject(subject)} ORDER BY s.latency_ms DESC, s.span_id LIMIT 5`,
});

const kinds = defineQuestion({
  id: "kinds",
  title: "Breakdown by span kind",
  columns: { span_kind: "text", n: "count" },
  wording: () => "How many spans are there of each kind, UNKNOWN included?",
  tally: () =>
    overGroups(
      ({ spans }) => spans.map(({ kind }) => [kind]),
      (groups) => groups.map(({ key, count }) => ({ span_kind: key, n: count })),
    ),
  sql: ({ project }) => `SELECT span_kind, count(*) AS n FROM spans WHERE project = ${quoted(project)} GROUP BY 1`,
  phoenixSql: (subject) => `SELECT s.span_kind, count(*) AS n FROM spans s ${joinedToProject(subject)} GROUP BY 1`,
});

const toolErrors = defineQuestion({
  id: "tool-errors",
  title: "Tool-related error count",
  columns: { n: "count" },
  wording: () =>
    "How many tool-related errors were labelled (span annotations trail_error with the label Tool-related)?",
  tally: () =>
    overNumbers(
      ({ labels }) =>
        labels.filter(({ name, label }) => name === "trail_error" && label === "Tool-related").map(() => 1),
      (hits) => ({ n: hits.length }),
    ),
  sql: ({ project }) =>
    `SELECT count(*) AS n FROM span_annotations WHERE project = ${quoted(project)} AND name = 'trail_error' AND label = 'Tool-related'`,
  phoenixSql: (subject) =>
    `SELECT count(*) AS n ${annotationsOf(subject)} AND sa.name = 'trail_error' AND sa.label = 'Tool-related'`,
});

const reliability = defineQuestion({
  id: "reliability",
  title: "Average reliability score",
  columns: { mean_score: "score" },
  wording: () => "What is the average reliability score (span annotations trail_reliability)?",
  tally: () => overNumbers(reliabilityScores, (scores) => ({ mean_score: mean(scores) })),
  sql: ({ project }) =>
    `SELECT avg(score) AS mean_score FROM span_annotations WHERE project = ${quoted(project)} AND name = 'trail_reliability'`,
  phoenixSql: (subject) =>
    `SELECT avg(sa.score) AS mean_score ${annotationsOf(subject)} AND sa.name = 'trail_reliability'`,
});

/** The eight that Arize's article on Phoenix's SQL tools names, in its order. */
export const basicQuestions = [
  highImpact,
  p95,
  windows,
  meanDuration,
  longest,
  kinds,
  toolErrors,
  reliability,
] as const;
