SELECT model, count(*) AS calls,
       round(median(latency_ms)) AS median_ms,
       round(percentile(latency_ms, 95)) AS p95_ms
FROM spans
WHERE span_kind = 'LLM'
GROUP BY model
ORDER BY calls DESC
