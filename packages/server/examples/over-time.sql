SELECT time_bucket('30 minutes', start_time) AS period, model,
       round(median(latency_ms)) AS median_ms
FROM spans
WHERE span_kind = 'LLM'
GROUP BY period, model
ORDER BY period DESC, model
LIMIT 200
