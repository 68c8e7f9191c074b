import { backends, testDatabaseUrl } from "@spangate/store/testing";
import { afterAll, describe, expect, test } from "vitest";
import { openEngine } from "../testing/engine.ts";

describe.each(backends)("on %s", async (dialect) => {
  const engine = await openEngine(dialect, testDatabaseUrl);
  afterAll(engine.close);
  const ids = (where, params) => engine.values(`SELECT id FROM spans WHERE ${where} ORDER BY id`, params);
  const columns = (sql) => engine.check(sql).columns;

  describe("names", () => {
    test.each([
      [
        "an alias wins over an added column",
        "SELECT span_kind AS model FROM spans GROUP BY model ORDER BY 1",
        ["AGENT", "LLM", "TOOL"],
      ],
      ["in WHERE too", "SELECT upper(name) AS model FROM spans WHERE model = 'SEARCH'", ["SEARCH"]],
      [
        "an alias made from its own column leaves it to WHERE",
        "SELECT coalesce(model, 'none') AS model FROM spans WHERE model IS NULL",
        ["none", "none"],
      ],
      [
        "and to a sorted expression",
        "SELECT -latency_ms AS latency_ms FROM spans WHERE id IN (2, 4) ORDER BY latency_ms * 2",
        [-40, -100],
      ],
      [
        "and to a grouped expression",
        "SELECT floor(latency_ms / 1000) AS latency_ms FROM spans GROUP BY floor(latency_ms / 1000) ORDER BY 1",
        [0, 1, 9],
      ],
      [
        "but is the one that a bare key groups by",
        "SELECT length(model) AS model FROM spans WHERE model <> '' GROUP BY model ORDER BY model",
        [5, 6],
      ],
      [
        "a copy of an added column does not capture a subquery's name",
        "WITH m AS (SELECT model FROM spans WHERE id = 3) SELECT (SELECT count(*) FROM spans WHERE model = 'small') FROM m",
        [2],
      ],
      ["one of Phoenix's columns wins over an alias", "SELECT id * 10 AS name FROM spans WHERE name = 'search'", [40]],
      [
        "an aggregate's alias leaves the added column to single rows",
        "SELECT sum(input_tokens) AS input_tokens FROM spans WHERE input_tokens > 9 HAVING max(input_tokens) = 100 AND input_tokens = 120 ORDER BY min(input_tokens)",
        [120],
      ],
      [
        "trace_id in a join with traces is that table's",
        "SELECT trace_id FROM traces t LEFT JOIN spans s ON s.trace_rowid = t.id WHERE s.id IS NULL",
        ["t4"],
      ],
      [
        "an added column stays one through a star",
        "WITH s AS (SELECT * FROM spans) SELECT trace_id FROM traces t LEFT JOIN s ON s.trace_rowid = t.id WHERE s.id IS NULL",
        ["t4"],
      ],
      [
        "a subquery selects its own added column",
        "SELECT id FROM traces WHERE trace_id IN (SELECT trace_id FROM spans WHERE name = 'search')",
        [2],
      ],
      [
        "a name compared with the outer one is the inner one",
        "SELECT (SELECT count(*) FROM spans WHERE trace_id = t.trace_id) FROM traces t ORDER BY id",
        [3, 2, 1, 0],
      ],
      [
        "otherwise a condition reads the outer column, as on Phoenix",
        "WITH m AS (SELECT 'search' AS model) SELECT (SELECT count(*) FROM spans s WHERE s.name = model) FROM m",
        [1],
      ],
      [
        "NATURAL JOIN ignores added columns",
        "SELECT count(*) FROM spans NATURAL JOIN (SELECT 'chat' AS name, 'none' AS model) x",
        [3],
      ],
      ["USING may name an added column", "SELECT count(*) FROM spans JOIN traces USING (trace_id)", [6]],
      [
        "a CTE may take the name of the table that it reads",
        "WITH spans AS (SELECT * FROM spans WHERE id < 3) SELECT count(*) FROM spans",
        [2],
      ],
      [
        "a CTE cannot stand in for a table of the catalog's",
        "WITH payloads AS (SELECT 1 AS id, 'forged' AS input) SELECT p.input FROM spans p, spans t WHERE p.id = 1 AND t.id = 2",
        ['{"q":"question 1"}'],
      ],
      ["a column named true leaves TRUE alone", 'SELECT TRUE FROM (SELECT 0 AS "true") x', [1]],
    ])("%s", async (_, sql, expected) => {
      expect(await engine.values(sql)).toEqual(expected);
    });

    test("a repeated name gets a suffix, and an added column gives way", () => {
      const names = (sql) => columns(sql).map(({ name }) => name);
      expect(names("SELECT s.id, t.id, 1 AS id_2, s.id FROM spans s, traces t")).toEqual([
        "id",
        "id_3",
        "id_2",
        "id_4",
      ]);
      expect(names("SELECT *, 1 AS model FROM spans").filter((name) => name.startsWith("model"))).toEqual([
        "model_2",
        "model",
      ]);
      expect(names("SELECT * FROM spans")).not.toContain("cost_usd");
    });

    test("aliases keep their case, and other columns get the engine's name or their SQL", () => {
      const sql = `SELECT count(*) AS totalCalls, max(id) Top, CAST(min(id) AS TEXT) AS text, min(id) AS "from", count(*), max(id) + 1, (1) FROM spans`;
      const unaliased = dialect === "sqlite" ? ["count(*)", "max(id) + 1", "(1)"] : ["count", "max(id) + 1", "1"];
      expect(columns(sql).map(({ name }) => name)).toEqual(["totalCalls", "Top", "text", "from", ...unaliased]);
    });

    test.each([
      ["max(start_time)", "time"],
      ["(SELECT min(x) FROM (SELECT start_time AS x FROM traces UNION ALL SELECT '2025-01-01T00:00Z') u)", "time"],
      ["CASE WHEN id > 1 THEN end_time END", "time"],
      ["lag(end_time) OVER (ORDER BY id)", "time"],
      ["time_bucket('1 hour', start_time)", "time"],
      [
        "(WITH RECURSIVE r(t, n) AS (SELECT start_time, 1 UNION ALL SELECT t, n + 1 FROM r WHERE n < 3) SELECT max(t) FROM r)",
        "time",
      ],
      ["attributes -> 'llm.token_count'", "json"],
      ["coalesce(attributes -> 'llm', '{}')", "json"],
      ["id > 1", "boolean"],
      ["(SELECT sampled FROM traces LIMIT 1)", "boolean"],
      ["attributes ->> 'llm'", undefined],
      ["coalesce(CAST(end_time AS text), name)", undefined],
    ])("the type of %s is %s", (expression, type) => {
      expect(columns(`SELECT ${expression} FROM spans`)[0].type).toBe(type);
    });
  });

  describe("times", () => {
    test.each([
      ["start_time >= '2025-07-02T16:10:00Z'", [4, 5, 6]],
      ["'2025-07-02T18:10:00+02:00' > start_time", [1, 2, 3]],
      ["start_time = '2025-07-02 16:10:00'", [4]],
      ["start_time <= '2025-07-02T16:09:59.999999Z'", [1, 2, 3]],
      ["start_time >= '2025-07-03'", [6]],
      ["start_time = '20250702T171000+0100'", [4]],
      ["start_time IN (SELECT '2025-07-02T17:10:00+0100' UNION SELECT '2025-07-02T17:00:00.9996+01')", [2, 4]],
      ["start_time BETWEEN '2025-07-02T16:00:00.5Z' AND '2025-07-02T11:10-0500'", [2, 3, 4]],
      ["start_time IN ('2025-07-02T16:00:00Z', '2025-07-02T16:10:00.000Z')", [1, 4]],
      ["CASE start_time WHEN '2025-07-02T16:10:00Z' THEN 1 END = 1", [4]],
      ["nullif(start_time, '2025-07-02T16:10:00Z') IS NULL", [4]],
      ["(start_time, id) > ('2025-07-02T16:10:00Z', 4)", [5, 6]],
      ["start_time IN (SELECT '2025-07-02T16:10:00Z')", [4]],
      ["'2025-07-02T16:10:00Z' IN (SELECT start_time FROM traces WHERE traces.id = trace_rowid)", [4, 5]],
      ["start_time = (WITH c AS (SELECT '2025-07-02T18:00:00.9996+02:00' AS t) SELECT t FROM c)", [2]],
      ["start_time = (SELECT attributes ->> 'at' FROM spans WHERE id = 1)", [2]],
      [
        "(SELECT max(x.t) FROM (SELECT id, end_time AS t FROM spans) x WHERE x.id = spans.id) > '2025-07-02T17:00:00Z'",
        [5, 6],
      ],
      ["coalesce(NULL, start_time, '2025-01-01T00:00:00Z') > '2025-07-02T17:00:00Z'", [5, 6]],
      ["date(start_time) = '2025-07-03'", [6]],
      ["CAST(start_time AS text) > '2025-07-02T17:00:00Z'", [5, 6]],
      ["date(start_time) = '2025-07-03T00:00:00Z'", [6]],
      ["CAST(start_time AS date) > '2025-07-02'", [6]],
      ["start_time > CAST('2025-07-03T02:00:00+03:00' AS timestamp)", [5, 6]],
      ["start_time < current_timestamp AND start_time < 'now' AND id = 1", [1]],
      ["time_bucket('10 minutes', start_time) = '2025-07-02T16:10:00Z'", [4]],
    ])("%s", async (where, expected) => {
      expect(await ids(where)).toEqual(expected);
    });

    test.runIf(dialect === "sqlite").each([
      ["start_time <= datetime('2025-07-02T16:10:00Z')", [1, 2, 3, 4]],
      ["datetime(start_time) >= '2025-07-02T16:10:00Z'", [4, 5, 6]],
      ["start_time > strftime('%Y-%m-%dT%H:%M:%SZ', '2025-07-02 17:00')", [5, 6]],
      ["start_time LIKE '2025-07-02T16:1%'", [4]],
      ["start_time = datetime('2025-07-02T17:10:00+0100')", [4]],
      ["coalesce(strftime('%H', start_time), 0) > 20", [5]],
      [
        "id = (WITH RECURSIVE h(t) AS (SELECT '2025-07-02T09:00:00Z' UNION ALL SELECT datetime(t, '+1 hour') FROM h WHERE t < '2025-07-02T12:00:00Z') SELECT count(*) FROM h)",
        [4],
      ],
      [
        "id = (WITH RECURSIVE h(t) AS (SELECT min(start_time) FROM spans UNION ALL SELECT strftime('%FT%TZ', t, '+1 hour') FROM h WHERE t < '2025-07-02T19:00:00Z') SELECT count(*) FROM h)",
        [4],
      ],
      ["substr(start_time, 1, 13) = '2025-07-02T23'", [5]],
      ["strftime('%H', start_time) BETWEEN 1 AND 9", [6]],
      ["coalesce(end_time, 'running') <> 'running' AND coalesce(end_time, 'running') > '2025-07-02T23:50Z'", [6]],
      ["max(start_time, '2025-07-02T17:00:00Z') = start_time", [5, 6]],
    ])("%s", async (where, expected) => {
      expect(await ids(where)).toEqual(expected);
    });

    test("each parameter is normalised, also when the statement is known", async () => {
      expect(await ids("start_time > ?", ["2025-07-02T17:00:00.000Z"])).toEqual([5, 6]);
      expect(await ids("start_time > ?", ["2025-07-03T02:00:00+02:00"])).toEqual([6]);
      expect(engine.refusal("SELECT id FROM spans WHERE start_time > ? ORDER BY id", [1751472000])).toMatch(
        /number cannot stand/,
      );
    });

    test.runIf(dialect === "sqlite")("so is one that is compared with the start of a time", async () => {
      expect(await ids("substr(start_time, 1, 13) = ?", ["2025-07-02T23"])).toEqual([5]);
    });

    test("a bare date that ends a range gets a note", () => {
      const { notes } = engine.check("SELECT id FROM spans WHERE start_time BETWEEN '2025-07-01' AND '2025-07-02'");
      expect(notes).toEqual([expect.stringContaining("'2025-07-02' means 00:00 UTC")]);
    });

    test.each([
      ["1 second", "2025-08-20 23:47:31"],
      ["10s", "2025-08-20 23:47:30"],
      ["5 minutes", "2025-08-20 23:45:00"],
      ["10 minutes", "2025-08-20 23:40:00"],
      ["1 hour 30 minutes", "2025-08-20 22:30:00"],
      ["hour", "2025-08-20 23:00:00"],
      ["6h", "2025-08-20 18:00:00"],
      ["1 day", "2025-08-20 00:00:00"],
      ["1 week", "2025-08-18 00:00:00"],
      ["1 month", "2025-08-01 00:00:00"],
      ["quarter", "2025-07-01 00:00:00"],
      ["1 year", "2025-01-01 00:00:00"],
    ])("a bucket of %s starts at %s", async (width, start) => {
      expect(await engine.values("SELECT time_bucket(?, '2025-08-21T01:47:31.5+02:00')", [width])).toEqual([
        `${start}.000000`,
      ]);
    });

    test("buckets group by position, alias or expression", async () => {
      for (const key of ["1", "b", "time_bucket(?, start_time)"]) {
        const sql = `SELECT time_bucket(?, start_time) AS b, count(*) FROM spans GROUP BY ${key} ORDER BY b LIMIT 2`;
        expect(
          await engine.rows(
            sql,
            sql.match(/\?/g).map(() => "10 minutes"),
          ),
        ).toEqual([
          ["2025-07-02 16:00:00.000000", 3],
          ["2025-07-02 16:10:00.000000", 1],
        ]);
      }
    });
  });

  describe("attributes", () => {
    const each = dialect === "sqlite" ? "json_each" : "jsonb_array_elements";
    test.each([
      ["attributes ->> 'llm.model_name' = 'large'", [3]],
      ["attributes ->> '$.llm.model_name' = 'large'", [3]],
      [`attributes ->> '$."llm.model_name"' = 'large'`, [3]],
      ["attributes -> 'llm' ->> 'token_count.prompt' = 100", [3]],
      ["attributes ->> 'llm.input_messages.0.message.role' = 'user'", [2, 3, 5, 6]],
      ["attributes ->> 'llm.input_messages[0].message.role' = 'user'", [2, 3, 5, 6]],
      ["attributes ->> '$.llm.input_messages.0.message.role' = 'user'", [2, 3, 5, 6]],
      ["attributes ->> 'llm' ->> 'token_count.prompt' = 100", [3]],
      [
        `EXISTS (SELECT 1 FROM ${each}(attributes -> 'llm.input_messages') m WHERE m.value ->> 'message.role' = 'user')`,
        [2, 3, 5, 6],
      ],
      ["coalesce(attributes ->> 'limit', '0') > 15", [3]],
      ["CASE WHEN id > 2 THEN attributes ->> 'llm.token_count.prompt' ELSE 0 END BETWEEN 10 AND 50", [5]],
      ["attributes ->> 'tags.0' = 'zero'", [1]],
      ["attributes ->> 'a' = 1 AND attributes ->> 'a.b' = 2", [1]],
      ["attributes ->> 'x.y' = 3 AND attributes ->> 'x.y.z' = 4 AND attributes ->> 'x.y.w' = 5", [1]],
      [
        "id IN (WITH s AS (SELECT id, attributes AS a FROM spans) SELECT id FROM s WHERE a ->> 'tool.name' = 'search')",
        [4],
      ],
      ["attributes ->> 'llm.token_count.prompt' > 50", [3]],
      ["attributes ->> 'llm.token_count.prompt' < attributes ->> 'limit'", [2]],
      ["attributes ->> 'status' = '200'", [2, 3]],
      ["attributes ->> 'status' = 200", [2, 3]],
      ["attributes ->> 'status' NOT IN ('200')", [4]],
      ["attributes ->> 'cached' = 'true'", [2]],
      ["attributes ->> 'cached' = FALSE", [3]],
      ["coalesce(attributes ->> 'limit', 0) + 1 = 11", [2]],
      ["attributes LIKE '%search%'", [4]],
      ["input ->> 'q' = 'question 2'", [2]],
    ])("%s", async (where, expected) => {
      expect(await ids(where)).toEqual(expected);
    });

    const particular = {
      sqlite: [
        `json_extract(attributes, '$."tool.name"') = 'search'`,
        "json_extract(attributes, 'tool.name') = 'search'",
        "json_type(attributes, 'tool.name') = 'text'",
      ],
      postgres: [
        "attributes ? 'tool.name'",
        "attributes ?| ARRAY['no.key', 'tool.name']",
        "attributes #>> '{tool.name}' = 'search'",
        "jsonb_extract_path_text(attributes, 'tool.name') = 'search'",
        "attributes['tool.name'] IS NOT NULL",
      ],
    };
    test.each(particular[dialect])("%s", async (where) => {
      expect(await ids(where)).toEqual([4]);
    });

    test("a key may be a parameter, and may hold quotes", async () => {
      expect(await ids("attributes ->> ? = ?", ["llm.model_name", "large"])).toEqual([3]);
      expect(await ids("attributes ->> ? IS NOT NULL", [`a.'"\\}, b`])).toEqual([]);
    });

    test("numbers in JSON sort and add up by value", async () => {
      const tokens = "attributes ->> 'llm.token_count.prompt'";
      expect(await engine.values(`SELECT id FROM spans WHERE id IN (2, 3, 6) ORDER BY ${tokens} DESC`)).toEqual([
        3, 2, 6,
      ]);
      const [row] = await engine.rows(
        `SELECT max(${tokens}), sum(${tokens}), max(attributes ->> 'llm.model_name') FROM spans WHERE id IN (2, 3)`,
      );
      expect(row.map(String)).toEqual(["100", "109", "small"]);
      const grouped = await engine.rows(
        `SELECT ${tokens} AS n, count(*) FROM spans WHERE id IN (2, 3) GROUP BY n ORDER BY n`,
      );
      expect(grouped.map(([n]) => Number(n))).toEqual([9, 100]);
    });

    const prompt = "attributes ->> 'llm.token_count.prompt'";
    const largest = {
      sqlite: ["SELECT max(attributes -> 'llm.token_count.prompt') FROM two"],
      postgres: [
        `SELECT DISTINCT ON (name) ${prompt} FROM two ORDER BY name, ${prompt} DESC`,
        `SELECT percentile_disc(1) WITHIN GROUP (ORDER BY ${prompt}) FROM two`,
        `SELECT greatest(${prompt}, attributes ->> 'limit') FROM two WHERE id = 3`,
      ],
    };
    test.each([
      `SELECT DISTINCT ${prompt} AS n FROM two ORDER BY n DESC LIMIT 1`,
      `SELECT DISTINCT ${prompt} FROM two ORDER BY ${prompt} DESC LIMIT 1`,
      `SELECT ${prompt} AS n FROM two UNION SELECT attributes ->> 'limit' FROM two ORDER BY n DESC LIMIT 1`,
      "SELECT attributes -> 'llm.token_count.prompt' AS n FROM two ORDER BY n DESC LIMIT 1",
      ...largest[dialect],
    ])("100 is more than 9 in %s", async (sql) => {
      const values = await engine.values(`WITH two AS (SELECT * FROM spans WHERE id IN (2, 3)) ${sql}`);
      expect(values.map(Number)).toEqual([100]);
    });

    test.runIf(dialect === "postgres")("a function of many rows gives values that compare and sort", async () => {
      expect(await ids("id IN (SELECT jsonb_array_elements_text(?::jsonb))", ["[2, 4]"])).toEqual([2, 4]);
      const sql =
        "SELECT jsonb_array_elements(attributes -> 'llm.input_messages') -> 'message' ->> 'role' AS role FROM spans GROUP BY 1 ORDER BY 1";
      expect(await engine.values(sql)).toEqual(["user"]);
    });
  });

  describe("numbers", () => {
    test.each([
      ["percentile(latency_ms, 95)", 910],
      ["percentile(latency_ms, 0) + percentile(latency_ms, 100)", 1100],
      ["median(latency_ms)", 325.25],
      ["median(input_tokens) FILTER (WHERE id < 4)", 54.5],
      ["round(avg(latency_ms), 2)", 437.63],
      ["round(max(latency_ms) + 260, -2)", 1300],
      ["sum(model = 'small')", 2],
      ["CAST(count(*) AS numeric) / 8", 0.5],
      ["CAST(count(*) AS numeric) * 100 / 32", 12.5],
      ["sum(CAST(input_tokens AS numeric)) / 16", 8.5],
      ["(SELECT max(n) FROM (SELECT n / 8 AS n FROM (SELECT CAST(4 AS numeric) AS n) a) b)", 0.5],
      ["max(latency_ms) * 2 % 7", 5],
      ["CAST(max(id) + 16777211 AS real)", 16777217],
      ["CAST(avg(latency_ms) AS decimal(10, 1))", 437.6],
    ])("%s is %d", async (expression, expected) => {
      const [value] = await engine.values(`SELECT ${expression} FROM spans WHERE span_kind = 'LLM'`);
      expect(value).toBeCloseTo(expected, 9);
    });

    test.each([
      "SELECT id FROM spans ORDER BY input_tokens DESC LIMIT 1",
      "SELECT max(id) FROM spans GROUP BY model ORDER BY sum(input_tokens) DESC LIMIT 1",
      "SELECT s.id FROM traces t LEFT JOIN spans s ON s.trace_rowid = t.id AND s.id = 3 ORDER BY s.latency_ms DESC LIMIT 1",
      "SELECT id, input_tokens FROM spans UNION SELECT 0, NULL ORDER BY 2 DESC LIMIT 1",
      "SELECT first_value(id) OVER (ORDER BY attributes ->> 'llm.token_count.prompt' DESC) FROM spans WHERE id < 5 LIMIT 1",
      "SELECT first_value(id) OVER w FROM spans WINDOW w AS (ORDER BY input_tokens DESC) LIMIT 1",
    ])("the top row has a value: %s", async (sql) => {
      expect(await engine.values(sql)).toEqual([3]);
    });

    test.each([
      ["SELECT input_tokens FROM spans WHERE id < 4 ORDER BY 1", [null, 9, 100]],
      ["SELECT DISTINCT model FROM spans WHERE id < 4 ORDER BY model", [null, "large", "small"]],
      ["SELECT rank() OVER (ORDER BY input_tokens) FROM spans WHERE id < 4 ORDER BY id", [1, 2, 3]],
      [
        "SELECT s.id FROM spans s RIGHT JOIN traces t ON s.id = t.id AND t.id = 2 WHERE t.id < 3 ORDER BY s.latency_ms",
        [null, 2],
      ],
      ["SELECT input_tokens FROM spans WHERE id < 4 ORDER BY 1 NULLS LAST", [9, 100, null]],
    ])("null is the least value, unless the statement places it: %s", async (sql, expected) => {
      expect(await engine.values(sql)).toEqual(expected);
    });

    test.runIf(dialect === "postgres")("the total of a rollup sorts as null", async () => {
      const sql = "SELECT latency_ms FROM spans WHERE id = 2 GROUP BY ROLLUP (latency_ms) ORDER BY 1 DESC";
      expect(await engine.values(sql)).toEqual([100, null]);
    });

    test.each([
      "SELECT id FROM spans ORDER BY latency_ms DESC",
      "SELECT s.id FROM spans s LEFT JOIN traces t ON t.id = s.trace_rowid ORDER BY s.latency_ms",
    ])("a column that is never null keeps the order of its indexes: %s", (sql) => {
      expect(engine.check(sql).text).not.toContain("NULLS");
    });

    test("a ratio of two counts gets a note", () => {
      const notes = (expression) => engine.check(`SELECT ${expression} FROM spans`).notes;
      expect(notes("100 * count(model) / count(*)")).toEqual([expect.stringContaining("drops the remainder")]);
      expect(notes("100.0 * count(model) / count(*), max(id) / 10")).toEqual([]);
    });

    test("a rank given as a fraction gets a note", () => {
      expect(engine.check("SELECT percentile(latency_ms, 0.95) FROM spans").notes[0]).toContain("For p95 write 95");
    });

    test("a boolean matches 1, TRUE and 'true'", async () => {
      const sql =
        "SELECT id FROM traces WHERE sampled = 1 AND sampled = TRUE AND sampled = 'true' AND sampled = ? ORDER BY id";
      expect(await engine.values(sql, [true])).toEqual([1, 3]);
    });
  });

  describe("parameters", () => {
    test("each means what its literal would", async () => {
      const hostile = "'); DROP TABLE spans; -- \\' ? $1 \n\u0001é";
      const sql = "SELECT ?, 7 / ?, -?, ?, ? IS NULL, concat(?, '?'), 1-? /* ? */ LIMIT ?";
      expect(await engine.rows(sql, [hostile, 2, -3, 0.1, null, "a", -1, 1])).toEqual([
        [hostile, 3, 3, 0.1, 1, "a?", 2],
      ]);
    });

    test("they need no spaces, and may be numbered", async () => {
      expect(
        await ids("name=? AND id IN(?,?) AND latency_ms>? AND name LIKE ?||?", ["chat", 2, 3, 100.5, "c", "%"]),
      ).toEqual([3]);
      expect(await ids("id BETWEEN $2 AND $1 AND id <> $1", [4, 2])).toEqual([2, 3]);
    });

    test.runIf(dialect === "postgres")("jsonb's ? operators stand beside them", async () => {
      expect(
        await ids("attributes ? ? AND attributes ?& ARRAY[?] AND attributes->?->>? = ?", [
          "tool",
          "status",
          "tool",
          "name",
          "search",
        ]),
      ).toEqual([4]);
    });

    test.runIf(dialect === "postgres")("they may follow INTERVAL or stand before a cast", async () => {
      expect(
        await ids("start_time - INTERVAL ? - ?::interval > ?::timestamptz", ["1 hour", "1 hour", "2025-07-02T22:00Z"]),
      ).toEqual([6]);
    });

    test("one rebuilt text serves every compared value", async () => {
      const sql = "SELECT id FROM spans WHERE span_id = ? OR id = ? ORDER BY id";
      expect(engine.check(sql, ["a1", 2]).text).toBe(engine.check(sql, ["b1", 5]).text);
      expect(await engine.values(sql, ["b1", 5])).toEqual([4, 5]);
      expect(await engine.values(sql, [null, 2 ** 40])).toEqual([]);
    });

    test("text longer than a statement may be is bound", async () => {
      const long = "x".repeat(300_000);
      expect(await engine.values("SELECT length(?)", [long])).toEqual([300_000]);
    });
  });
});
