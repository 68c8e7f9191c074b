import { backends, testDatabaseUrl } from "@spangate/store/testing";
import { afterAll, describe, expect, test } from "vitest";
import { openEngine } from "./testing/engine.ts";

const everywhere = [
  "-- why\nWITH x AS (SELECT 'delete' AS a) SELECT * FROM x; -- done",
  "SELECT /* ; */ 'it''s; \\ -- é 🙂', '', -1, - -1, 1 - -1, -(1 + 2), 1.50, 1e3, NULL, TRUE, 2 * (3 + 4), 7 / 2, 7 % 4",
  "SELECT (NOT id > 1) IS NULL, NOT id > 1 IS NULL, (id = 1) = (name = 'x'), id BETWEEN 2 AND 3 OR id = 6 FROM spans ORDER BY id",
  "SELECT * FROM spans ORDER BY id",
  "SELECT s.*, t.* FROM spans s JOIN traces t ON t.id = s.trace_rowid ORDER BY s.id",
  'SELECT "name", S.ID FROM Spans S ORDER BY 2 DESC LIMIT 2 OFFSET 1',
  "SELECT span_kind, count(*), count(DISTINCT name), sum(latency_ms) FILTER (WHERE id > 2) FROM spans GROUP BY span_kind HAVING count(*) > 0 ORDER BY count(*) DESC, 1",
  "SELECT DISTINCT name FROM spans ORDER BY name",
  "SELECT model FROM spans ORDER BY model DESC NULLS LAST, id",
  "SELECT id, rank() OVER w, lag(name, 1, 'none') OVER w, sum(id) OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), sum(id) OVER (ORDER BY id RANGE 2 PRECEDING), count(*) OVER (ORDER BY trace_rowid GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE TIES) FROM spans WINDOW w AS (PARTITION BY trace_rowid ORDER BY id) ORDER BY id",
  "SELECT id FROM spans UNION SELECT id + 4 FROM traces EXCEPT SELECT 2 INTERSECT SELECT id FROM spans UNION ALL SELECT 9 ORDER BY id DESC LIMIT 4",
  "WITH RECURSIVE tree(id, span_id, depth) AS (SELECT id, span_id, 0 FROM spans WHERE parent_id IS NULL UNION ALL SELECT s.id, s.span_id, depth + 1 FROM spans s JOIN tree ON s.parent_id = tree.span_id) SELECT id, depth FROM tree ORDER BY id",
  "WITH RECURSIVE tree AS (SELECT *, 0 AS depth FROM spans WHERE parent_id IS NULL UNION ALL SELECT s.*, depth + 1 FROM spans s JOIN tree ON s.parent_id = tree.span_id) SELECT count(*), max(depth) FROM tree",
  "WITH RECURSIVE up AS (SELECT * FROM spans WHERE id = 3 UNION ALL SELECT p.* FROM spans p JOIN up ON up.parent_id = p.span_id) SELECT name FROM up",
  "WITH a AS MATERIALIZED (SELECT * FROM spans), b AS NOT MATERIALIZED (SELECT id FROM a) SELECT count(*) FROM a JOIN b USING (id)",
  "WITH a AS (SELECT 1 AS n) SELECT (WITH a AS (SELECT 2 AS n) SELECT n FROM a), n FROM a",
  "SELECT count(*) FROM (SELECT DISTINCT * FROM (SELECT name, span_kind FROM spans) a) b",
  "SELECT count(*) FROM (SELECT * FROM projects UNION ALL SELECT * FROM prices UNION ALL SELECT 1, 'x') a",
  "SELECT count(*) FROM (SELECT * FROM projects UNION SELECT * FROM prices) a",
  "SELECT * FROM projects FULL JOIN prices USING (id) ORDER BY id",
  "SELECT * FROM prices RIGHT JOIN traces USING (id) ORDER BY id",
  "SELECT * FROM traces NATURAL LEFT JOIN projects ORDER BY 1",
  "SELECT p.id, t.id, s.id FROM projects p LEFT JOIN (traces t JOIN spans s ON s.trace_rowid = t.id AND s.id < 3) ON t.project_rowid = p.id, prices ORDER BY 1, 2, 3",
  "SELECT id, (SELECT max(s.latency_ms) FROM spans s WHERE s.trace_rowid = t.id) FROM traces t WHERE NOT EXISTS (SELECT * FROM spans WHERE trace_rowid = t.id AND name = 'secret') ORDER BY 1",
  "SELECT id FROM spans WHERE (trace_rowid, name) IN (SELECT id, 'chat' FROM traces) AND id NOT IN (2) AND (id, 1) > (1, 1) ORDER BY 1",
  "SELECT CASE span_kind WHEN 'LLM' THEN 1 WHEN 'TOOL' THEN 2 END, CASE WHEN model IS NULL THEN 'none' ELSE upper(model) END, nullif(id, 2), coalesce(model, name) FROM spans ORDER BY id",
  "SELECT id FROM spans WHERE name LIKE 'c%' AND name NOT LIKE '!%' ESCAPE '!' AND model IS DISTINCT FROM 'large' ORDER BY 1",
  "SELECT string_agg(name, ',' ORDER BY id DESC), CAST(sum(id) AS text) || 'x' FROM spans",
  "SELECT attributes -> 'llm' -> 'input_messages' -> 0 -> 'message' ->> 'role' FROM spans ORDER BY id",
  "SELECT * FROM (VALUES (1, 'a'), (2, 'b')) v WHERE column1 = 2",
  "SELECT p.name, count(*) FROM projects p JOIN traces t ON t.project_rowid = p.id GROUP BY p.id ORDER BY p.name",
  "SELECT 1 AS one, count(*) FROM spans GROUP BY one",
  'SELECT "a""b" FROM (SELECT 2 AS "a""b") x',
  "SELECT s.input, length(s.input) + s.id, t.trace_id FROM traces t LEFT JOIN spans s ON s.trace_rowid = t.id ORDER BY t.id DESC, s.latency_ms LIMIT 4 OFFSET 0",
  "WITH slow AS (SELECT * FROM spans ORDER BY latency_ms DESC LIMIT 3 OFFSET 1) SELECT input FROM slow ORDER BY id",
  "SELECT input AS q, attributes FROM spans ORDER BY q DESC LIMIT 2",
];

const particular = {
  sqlite: [
    "SELECT x'ab', 0x10, 1_000, ~1, 1 << 2, +name, [id], `name`, id IS 1, model NOTNULL, name GLOB 'c*', id IN () FROM spans LIMIT 1, 2",
    "SELECT name, max(latency_ms) FROM spans GROUP BY trace_rowid",
    "SELECT id * 2 AS twice FROM spans WHERE twice > 6 ORDER BY -twice",
    "SELECT e.key, e.type FROM spans, json_each(spans.attributes, '$.llm') AS e WHERE spans.id = 2",
    "SELECT json_extract(attributes, '$.llm.input_messages[0].message.role'), attributes ->> '$.llm.input_messages[#-1]', json_group_array(json_object('n', name)) FROM spans GROUP BY id",
    "SELECT date(start_time), strftime('%H:%M', start_time, '+1 hour'), datetime(end_time), round((julianday(end_time) - julianday(start_time)) * 86400000), unixepoch(start_time, 'subsec') FROM spans",
    "SELECT name AS n FROM spans ORDER BY n COLLATE nocase DESC, id",
    "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4), odd AS (SELECT * FROM later), later AS (SELECT 3) SELECT * FROM n WHERE i NOT IN odd",
    "SELECT s.name FROM spans s UNION SELECT name AS other FROM projects ORDER BY other",
    "SELECT iif(id > 2, 'a', 'b'), max(id, 3), printf('%05.1f', latency_ms), percentile_cont(latency_ms, 0.5) OVER () FROM spans ORDER BY id",
  ],
  postgres: [
    "SELECT DISTINCT ON (trace_rowid) trace_rowid, name FROM spans ORDER BY trace_rowid, latency_ms DESC",
    "SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY latency_ms), mode() WITHIN GROUP (ORDER BY name), stddev(latency_ms), bool_or(id > 5) FROM spans",
    "SELECT date_trunc('hour', start_time), extract(epoch FROM end_time - start_time), start_time + INTERVAL '1' DAY, start_time AT TIME ZONE 'Asia/Tokyo', to_char(start_time, 'HH24'), start_time::date - 1, start_time - make_interval(days => 2) FROM spans ORDER BY id",
    "SELECT name ILIKE 'CH%', name ~ '^c', name SIMILAR TO 'c%', position('a' IN name), substring(name FROM 2 FOR 2), trim(BOTH 'c' FROM name), left(name, 2), latency_ms::numeric(10, 1), name::varchar(2), E'a\\tb', $x$'$x$ FROM spans ORDER BY id",
    "SELECT id = ANY(ARRAY[1, 2]), id <> ALL(SELECT id FROM traces), (ARRAY[1, 2, 3])[2:], (ARRAY[[1], [2]])[2][1], ARRAY(SELECT 1), ROW(id, 1), greatest(id, 3), (id > 1) IS NOT TRUE, id BETWEEN SYMMETRIC 3 AND 2 FROM spans ORDER BY 7, id",
    "SELECT span_kind, name, grouping(name), count(*) FROM spans GROUP BY GROUPING SETS (ROLLUP (span_kind, name), (name, span_kind), ()) ORDER BY 1 NULLS LAST, 2 NULLS LAST, 3, 4",
    "SELECT s.id, m.n, m.e ->> 'message', k FROM spans s, jsonb_array_elements(s.attributes #> '{llm,input_messages}') WITH ORDINALITY AS m(e, n), LATERAL jsonb_object_keys(m.e) k ORDER BY 1",
    "SELECT e ->> 'message', jsonb_object_keys(e) FROM spans, jsonb_array_elements(attributes -> 'llm' -> 'input_messages') e",
    "SELECT t.id, top.name FROM traces t LEFT JOIN LATERAL (SELECT name FROM spans WHERE trace_rowid = t.id ORDER BY latency_ms DESC LIMIT 1) top ON true ORDER BY 1",
    "SELECT attributes ? 'llm', attributes ?| ARRAY['tool', 'a'], attributes @> '{\"status\": 500}', attributes['tool']['name'], attributes - 'llm', attributes @? '$.llm' FROM spans ORDER BY id",
    "SELECT jsonb_agg(p ORDER BY p.id), json_agg(row_to_json(p) ORDER BY p.id) FROM projects p",
    "SELECT * FROM generate_series(1, 3) g, unnest(ARRAY['a'], ARRAY['b']) u(x, y) ORDER BY g",
    "(SELECT id FROM spans ORDER BY id DESC LIMIT 1) UNION ALL (SELECT 1 UNION SELECT 1) ORDER BY 1",
    "SELECT trace_rowid FROM spans ORDER BY 1 FETCH FIRST 1 ROW WITH TIES",
    'SELECT count FROM (SELECT count(*) FROM spans) c(count), (SELECT 1 AS "A", 2 AS "a") x WHERE "A" < "a"',
    'SELECT name FROM spans ORDER BY name COLLATE "C" LIMIT ALL',
    "TABLE prices",
  ],
};

describe.each(backends)("on %s", async (dialect) => {
  const engine = await openEngine(dialect, testDatabaseUrl);
  afterAll(engine.close);

  test.each([...everywhere, ...particular[dialect]])("the rebuilt statement gives the rows of %s", async (sql) => {
    const expected = await engine.run(sql);
    expect(expected).not.toEqual([]);
    expect(await engine.rows(sql)).toEqual(expected);
  });
});
