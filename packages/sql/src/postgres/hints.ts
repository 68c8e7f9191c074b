import type { Habit } from "../refusals.ts";

const secondsHint = "Write extract(epoch FROM end_time - start_time) for seconds, or use latency_ms.";

export const habits: readonly Habit[] = [
  [/\binterval\s+\d/i, "Put an interval in quotes: INTERVAL '7 days'."],
  [/`/, 'Quote a name with "double quotes".'],
  [/\b(glob|regexp|rlike)\b/i, "Match with LIKE, ILIKE, or ~ for a regular expression."],
  [/\blimit\s+\d+\s*,/i, "Write LIMIT 10 OFFSET 20."],
  [/\bis\s+(not\s+)?['\d$]/i, "Write IS NOT DISTINCT FROM or IS DISTINCT FROM to compare values that may be NULL."],
  [/\bin\s*\(\s*\)/i, "A list cannot be empty. Write IN (SELECT jsonb_array_elements_text(?::jsonb)) for any length."],
  [/(?<![:\w]):[a-z]/i, "Write ? for each value, and pass the values as an array."],
];

export const missingFunctions: Record<string, string> = {
  "strftime date_format": "Write to_char(start_time, 'YYYY-MM-DD HH24:MI'), or time_bucket('1 hour', start_time).",
  "datetime dateadd date_add date_sub getdate":
    "Write now() - INTERVAL '7 days', start_time + INTERVAL '1 hour', or to_timestamp(n) for Unix seconds.",
  "julianday unixepoch timediff datediff date_diff timestampdiff": secondsHint,
  "json_extract json_extract_string": "Write attributes ->> 'llm.model_name', or attributes ->> '$.llm.model_name'.",
  json_tree: "Write FROM spans, jsonb_path_query(spans.attributes, '$.**') AS value.",
  json_type: "Write jsonb_typeof(attributes -> 'key').",
  json_group_array: "Write jsonb_agg(x).",
  json_group_object: "Write jsonb_object_agg(key, value).",
  json_object: "Write jsonb_build_object('key', value).",
  "group_concat listagg": "Write string_agg(x, ',').",
  any_value: "Write min(x).",
  "ifnull nvl": "Write coalesce(a, b).",
  "iif if": "Write CASE WHEN test THEN a ELSE b END.",
  "instr charindex": "Write strpos(text, 'part').",
  printf: "Write format('%s', x), or round(x, 2) for a number.",
  total: "Write coalesce(sum(x), 0).",
  log2: "Write log(2, x::numeric).",
  "quantile quantile_cont approx_percentile approx_quantile": "Write percentile(latency_ms, 95).",
};
