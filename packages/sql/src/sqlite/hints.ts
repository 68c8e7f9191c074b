import type { Habit } from "../refusals.ts";

export const shiftHint = "Shift a time with datetime(start_time, '+1 hour') or datetime('now', '-7 days').";

export const differenceHint =
  "Use latency_ms, or for seconds unixepoch(end_time, 'subsec') - unixepoch(start_time, 'subsec').";

export const percentileHint = "Write percentile(latency_ms, 95), with the rank from 0 to 100, or median(latency_ms).";

export const patternHint = "Match with LIKE '%text%', which ignores case, or with GLOB '*[0-9]*', which does not.";

const partHint = "Take a part of a time with strftime('%H', start_time), or Unix seconds with unixepoch(start_time).";

const intervalHint = `SQLite has no INTERVAL. ${shiftHint}`;

export const habits: readonly Habit[] = [
  [/::/, "SQLite has no :: cast. Write CAST(x AS REAL), CAST(x AS INTEGER), CAST(x AS TEXT) or date(x)."],
  [/\bilike\b/i, "SQLite has no ILIKE. Write LIKE, which ignores case."],
  [/\btime_bucket\s*\(\s*interval\b/i, "Give the width as plain text: time_bucket('1 hour', start_time)."],
  [/\binterval\s*['\d?]/i, intervalHint],
  [/\bwithin\s+group\b/i, percentileHint],
  [/\bextract\s*\(/i, `SQLite has no EXTRACT. ${partHint}`],
  [/\b(date|timestamp|timestamptz)\s+'/i, "Write a time as plain text: start_time >= '2025-07-02T16:00:00Z'."],
  [/\bat\s+time\s+zone\b/i, `Times are UTC. ${shiftHint}`],
  [/\bdistinct\s+on\b/i, "For DISTINCT ON, keep the rows where row_number() OVER (PARTITION BY … ORDER BY …) is 1."],
  [/\blateral\b/i, "Leave out LATERAL: json_each(…) sees the tables before it. Otherwise use a scalar subquery."],
  [/[=<>]\s*(any|all|some)\s*\(/i, "Write x IN (…), or for a JSON array x IN (SELECT value FROM json_each(?))."],
  [/\barray\s*\[/i, "Write a list as (1, 2), or an array as json_array(1, 2)."],
  [/#>|@>|<@|\?\s*'/, "Read JSON with attributes ->> 'llm.model_name', and test for a key with IS NOT NULL."],
  [/~\*?\s*'|\bsimilar\s+to\b/i, patternHint],
  [/\bfetch\s+(first|next)\b/i, "Write LIMIT 10 OFFSET 20."],
  [
    /\b(substring|trim|position)\s*\([^()]{0,200}\b(from|in)\b/i,
    "Write substr(x, 1, 5), trim(x, ' ') or instr(x, 'part').",
  ],
  [/\bgrouping\s+sets\b/i, "Join one SELECT for each grouping with UNION ALL."],
  [/\^/, "Write power(x, 2)."],
  [/\b(left|right)\s*\(/i, "Write substr(x, 1, 5) for the start of a text, and substr(x, -5) for its end."],
  [
    /\bvalues\b[^;]{0,500}\)\s*(as\s+)?\w+\s*\(/i,
    "Name the columns of VALUES with a CTE: WITH v(a, b) AS (VALUES (1, 2)).",
  ],
  [/\b(union|except|intersect)(\s+all)?\s*\(/i, "Write a bracketed part of a UNION as SELECT * FROM (SELECT …)."],
];

export const missingFunctions: Record<string, string> = {
  "date_trunc date_bin datetrunc timestamp_trunc": "Write time_bucket('1 hour', start_time) or date(start_time).",
  "now getdate sysdate": "Write datetime('now'), or datetime('now', '-1 hour') for an hour ago.",
  "date_part extract year month day hour minute epoch": partHint,
  "to_char date_format": "Write strftime('%Y-%m-%d %H:%M', start_time).",
  "to_timestamp from_unixtime": "Write datetime(n, 'unixepoch').",
  "age datediff date_diff timestampdiff": differenceHint,
  "dateadd date_add date_sub make_interval": shiftHint,
  interval: intervalHint,
  "quantile quantile_cont approx_percentile approx_quantile": percentileHint,
  "greatest least": "Write max(a, b) or min(a, b).",
  "bool_or bool_and every any_value": "Write max(x) or min(x).",
  "array_agg json_agg jsonb_agg": "Write json_group_array(x).",
  "json_object_agg jsonb_object_agg": "Write json_group_object(key, value).",
  "json_build_object jsonb_build_object row_to_json": "Write json_object('key', value).",
  "json_build_array jsonb_build_array": "Write json_array(a, b).",
  "jsonb_extract_path_text json_extract_path_text json_value json_extract_string":
    "Write attributes ->> 'llm.model_name'.",
  "unnest jsonb_array_elements jsonb_array_elements_text json_array_elements jsonb_each jsonb_object_keys json_each":
    "Write FROM spans, json_each(spans.events) AS e, and read e.key and e.value.",
  generate_series: "Write WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10).",
  "stddev stddev_pop stddev_samp stdev variance var_pop var_samp":
    "The population variance is avg(1.0 * x * x) - avg(x) * avg(x), and its sqrt() is the standard deviation.",
  "strpos position charindex": "Write instr(text, 'part').",
  "left right split_part": "Write substr(x, 1, 5), with instr(x, '/') to find a separator.",
  "regexp regexp_like regexp_match regexp_matches regexp_replace regexp_extract starts_with contains": patternHint,
  "char_length len": "Write length(x).",
  "any all some": "Write x IN (…), or for a JSON array x IN (SELECT value FROM json_each(?)).",
  "rollup cube": "Join one SELECT for each grouping with UNION ALL.",
};
