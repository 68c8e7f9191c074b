SELECT tool_name, count(*) AS calls,
       count(*) FILTER (WHERE status_code = 'ERROR') AS failures
FROM spans
WHERE span_kind = 'TOOL'
GROUP BY tool_name
ORDER BY failures DESC
