import { defaultLimits, localCaller } from "@spangate/core";
import { backends, testDatabaseUrl } from "@spangate/store/testing";
import { afterAll, describe, expect, test } from "vitest";
import { loadGuard } from "./guard.ts";
import { openEngine } from "./testing/engine.ts";
import { catalogOf } from "./testing/tables.ts";

const everywhere = [
  ['SELECT id FROM spans WHERE span_kind = "INPUT_TOKEN"', /'single quotes'/],
  ["SELECT id FROM spans WHERE attributes -> 'llm.model_name' = model", /last step with ->>/],
  ["SELECT 1 FROM (SELECT attributes -> 'limit' AS n FROM spans) s WHERE n > 5", /last step with ->>/],
  ["SELECT id FROM spans WHERE attributes -> 'limit' > 5", /last step with ->>/],
  ["SELECT count(*) OVER (ORDER BY start_time RANGE 60 PRECEDING) FROM spans", /range in seconds, write ORDER BY/],
  ["", /no statement/],
  ["-- nothing", /no statement/],
  ["DELETE FROM spans", /read-only.*DELETE/],
  ["WITH x AS (SELECT 1) DELETE FROM spans", /read-only.*DELETE/],
  ["UPDATE spans SET name = ''", /read-only/],
  ["INSERT INTO projects SELECT * FROM projects", /read-only/],
  ["CREATE TABLE x AS SELECT 1", /read-only/],
  ["DROP TABLE spans", /read-only/],
  ["BEGIN", /read-only/],
  ["VACUUM", /read-only/],
  ["EXPLAIN SELECT 1", /validate_only/],
  ["SELECT 1; DELETE FROM spans", /Only one statement/],
  ["SELECT 1\0; DELETE FROM spans", /NUL/],
  ["SELECT 'open", /cannot parse/],
  ["SELECT id\nFROM spans\nWHERE", /cannot parse.*line 3/],
  ["SELECT TOP 5 id FROM spans", /LIMIT/],
  ["SELECT * FROM api_keys", /no table api_keys.*The tables are: spans, traces/],
  ["SELECT * FROM payloads", /no table payloads/],
  ["SELECT * FROM span", /Did you mean spans/],
  ["SELECT * FROM other.spans", /no table other.spans/],
  ["WITH spans AS (SELECT * FROM api_keys) SELECT 1", /no table api_keys/],
  ["SELECT (WITH api_keys AS (SELECT 1) SELECT 1), (SELECT hash FROM api_keys)", /no table api_keys/],
  ["WITH api_keys AS (SELECT * FROM api_keys) SELECT * FROM api_keys", /no table api_keys/],
  ["SELECT id FROM spans ORDER BY (SELECT hash FROM api_keys)", /no table api_keys/],
  ["SELECT id FROM spans LIMIT (SELECT id FROM api_keys)", /no table api_keys/],
  ["SELECT sum(id) OVER (ROWS (SELECT id FROM api_keys) PRECEDING) FROM spans", /no table api_keys/],
  ["SELECT 1 FROM spans WINDOW w AS (ORDER BY (SELECT id FROM api_keys))", /no table api_keys/],
  ["SELECT count(*) FILTER (WHERE EXISTS (SELECT 1 FROM api_keys)) FROM spans", /no table api_keys/],
  ["SELECT 1 FROM spans JOIN traces ON EXISTS (SELECT 1 FROM api_keys)", /no table api_keys/],
  ["SELECT internal FROM spans", /no column internal/],
  ["SELECT 1 FROM spans a JOIN spans b USING (internal)", /USING names internal/],
  ["SELECT duration FROM spans", /no column duration.*Did you mean latency_ms.*spans has: id, trace_rowid/],
  ['SELECT "nope" FROM spans', /no column nope.*spans has: id/],
  ['SELECT id FROM spans WHERE span_kind = "LLM"', /single quotes/],
  ["SELECT s.spn_kind FROM spans s", /Did you mean span_kind/],
  ["SELECT spans.id FROM spans s", /alias replaces/],
  ['SELECT "llm.model_name" FROM spans', /attributes ->> 'llm.model_name'/],
  ["SELECT attributes.llm FROM spans", /attributes ->> 'key'/],
  ["SELECT id FROM spans s, traces t", /ambiguous.*s.id or t.id/],
  ["SELECT cost_usd FROM spans", /cost_usd is not available.*Import the database first/],
  ["SELECT count(*) AS n FROM spans WHERE n > 1", /HAVING/],
  ["SELECT id FROM spans ORDER BY 'name'", /same for every row/],
  ["SELECT id FROM spans ORDER BY 2", /outside the select list/],
  ["SELECT id FROM spans UNION SELECT id, name FROM spans", /1 and 2 columns/],
  ["SELECT id FROM spans UNION SELECT id FROM traces ORDER BY -id", /only the result's columns/],
  [`SELECT 1${",1".repeat(2000)}`, /may have 2000 columns/],
  ["SELECT id AS n, n + 1 FROM spans", /cannot use its own alias/],
  ["SELECT cout(*) FROM spans", /Did you mean count/],
  ["SELECT datediff(day, start_time, end_time) FROM spans", /datediff is not available.*latency_ms/],
  ["SELECT id FROM spans WHERE id = ?", /takes 1 parameter, but 0 were given/],
  ["SELECT id FROM spans WHERE id = :id", /Write \? for each value/],
  ["SELECT id FROM spans WHERE start_time > 1751472000", /number cannot stand.*Unix seconds/],
  ["SELECT id FROM spans WHERE start_time > 'last week'", /'last week' is not a time/],
  ["SELECT id FROM spans WHERE start_time > '2025-02-30'", /is not a time/],
  ["SELECT time_bucket('5 fortnights', start_time) FROM spans", /not a width/],
  ["SELECT time_bucket('0 minutes', start_time) FROM spans", /not a width/],
  ["SELECT time_bucket(start_time, '1 hour') FROM spans", /takes a width/],
  ["SELECT percentile(latency_ms, 101) FROM spans", /outside 0 to 100/],
  ["SELECT percentile(95, latency_ms) FROM spans", /value first/],
  ["SELECT median(start_time) FROM spans", /not times/],
  ["SELECT id FROM spans WHERE attributes ->> 'limit' > '5'", /without quotes/],
  ['SELECT name COLLATE "x" FROM spans', /collation x/],
];

const particular = {
  sqlite: [
    ["SELECT avg(timediff(end_time, start_time)) FROM spans", /latency_ms/],
    ["SELECT id FROM spans WHERE timediff(end_time, start_time) > 5", /latency_ms/],
    ["SELECT time(end_time) - time(start_time) FROM spans", /latency_ms/],
    ["SELECT strftime('%H:%M', end_time) - strftime('%H:%M', start_time) FROM spans", /latency_ms/],
    ["SELECT '2025-07-02T11:00:00Z' - '2025-07-02T10:00:00Z'", /unixepoch/],
    ["SELECT datetime(1751472000)", /datetime\(n, 'unixepoch'\)/],
    ["SELECT datetime(1751472000000, 'unixepoch')", /Divide milliseconds/],
    ["SELECT time_bucket(INTERVAL '1 hour', start_time) FROM spans", /time_bucket\('1 hour'/],
    ["PRAGMA table_info(spans)", /read-only.*describeSqlSchema/],
    ["ATTACH ':memory:' AS other", /read-only/],
    ["SELECT * FROM sqlite_master", /no table sqlite_master/],
    ["SELECT * FROM pragma_table_info('api_keys')", /pragma_table_info is not available/],
    ["SELECT 1 WHERE 1 IN api_keys", /no table api_keys/],
    ["SELECT rowid FROM spans", /no column rowid/],
    ["SELECT load_extension('x')", /load_extension is not available/],
    ["SELECT raise(IGNORE)", /RAISE is not allowed/],
    ["SELECT * FROM spans INDEXED BY by_kind", /Index hints/],
    ["SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY latency_ms) FROM spans", /percentile\(latency_ms, 95\)/],
    ["SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY latency_ms DESC) FROM spans", /percentile\(latency_ms, 95\)/],
    ["SELECT id::text FROM spans", /CAST\(x AS TEXT\)/],
    ["SELECT id FROM spans WHERE name ILIKE 'a%'", /Write LIKE/],
    ["SELECT date_trunc('hour', start_time) FROM spans", /time_bucket\('1 hour', start_time\)/],
    ["SELECT id FROM spans WHERE start_time > now() - INTERVAL '1 day'", /datetime\('now', '-7 days'\)/],
    ["SELECT start_time + INTERVAL '1 day' FROM spans", /datetime\(start_time, '\+1 hour'\)/],
    ["SELECT extract(hour FROM start_time) FROM spans", /strftime\('%H'/],
    ["SELECT id FROM spans WHERE name REGEXP 'a'", /GLOB/],
    ["SELECT end_time - start_time FROM spans", /number of its year.*latency_ms/],
    [
      "WITH t AS (SELECT min(start_time) AS a, max(end_time) AS b FROM spans) SELECT b - a FROM t",
      /number of its year/,
    ],
    ["SELECT datetime('now') - 1", /number of its year/],
    ["SELECT avg(start_time) FROM spans", /number of its year/],
    ["SELECT CAST(start_time AS integer) FROM spans", /number of its year/],
    ["SELECT id FROM spans WHERE start_time > unixepoch('now') - 60", /number cannot stand/],
    ["SELECT id FROM spans WHERE start_time > strftime('%s', 'now')", /number cannot stand/],
    ["SELECT datetime('now', '-1 week')", /'-7 days'/],
    ["SELECT date('yesterday')", /cannot read 'yesterday'/],
    ["SELECT strftime(start_time, '%H') FROM spans", /format comes first/],
    ["SELECT strftime('%b', start_time) FROM spans", /has no %b/],
    ["SELECT CAST(name AS string) FROM spans", /no type STRING/],
    ["SELECT id FROM spans WHERE attributes -> 'tool.name' = 'search'", /->>/],
    ["SELECT id FROM spans WHERE attributes -> 'limit' > 5", /->>/],
  ],
  postgres: [
    ["SELECT to_timestamp(1751472000000)", /Divide milliseconds/],
    ["SELECT sum(attributes -> 'limit') FROM spans", /last step with ->>/],
    ["WITH x AS (DELETE FROM spans RETURNING 1) SELECT 1", /read-only.*DELETE/],
    ["SELECT * INTO copy FROM spans", /SELECT INTO/],
    ["(SELECT 1 FROM spans FOR UPDATE) UNION SELECT 1 UNION SELECT 2", /FOR UPDATE/],
    ["COPY spans TO STDOUT", /read-only/],
    ["SET search_path = public", /read-only/],
    ["DO $$ BEGIN END $$", /read-only/],
    ["SELECT * FROM pg_authid", /no table pg_authid/],
    ["SELECT * FROM pg_catalog.pg_settings", /no table/],
    ["SELECT * FROM information_schema.tables", /no table/],
    ...[
      "pg_sleep(1)",
      "pg_read_file('x')",
      "current_setting('x')",
      "set_config('a', 'b', true)",
      "pg_advisory_lock(1)",
      "nextval('x')",
      "lo_import('x')",
      "query_to_xml('x', true, true, '')",
      "version()",
      "pg_catalog.pg_ls_dir('.')",
      "ts_stat('x')",
    ].flatMap((call) => [
      [`SELECT 1 FROM spans ORDER BY (ARRAY[1])[length(${call}::text)]`, /is not available/],
      [`SELECT * FROM ${call}`, /is not available/],
    ]),
    ["SELECT public.lower('a')", /no schema/],
    ["SELECT 1 OPERATOR(public.+) 1", /no schema/],
    ["SELECT 1 <-> 1", /operator <-> is not allowed/],
    ["SELECT 1 <-> ANY(SELECT 1)", /operator <-> is not allowed/],
    ["SELECT 'api_keys'::regclass", /cast to regclass/],
    ["SELECT NULL::api_keys", /cast to api_keys/],
    ["SELECT s.to_json FROM spans s", /no column s.to_json/],
    ["SELECT ('x'::text).pg_read_file", /with a dot/],
    ["SELECT s FROM spans s", /no column s/],
    ["SELECT ctid, xmin FROM spans", /no column ctid/],
    ["SELECT current_user", /CURRENT_USER is not allowed/],
    ["SELECT xmlelement(name a)", /not allowed/],
    ["SELECT id FROM spans TABLESAMPLE system (1)", /random\(\)/],
    ["SELECT id FROM spans ORDER BY id USING <", /ASC or DESC/],
    ["SELECT id FROM spans WHERE start_time LIKE '2025%'", /not text.*date\(start_time\)/],
    ["SELECT ?, $1", /mixes/],
    ["SELECT strftime('%H', start_time) FROM spans", /to_char/],
    ["SELECT json_extract(attributes, '$.a') FROM spans", /->>/],
    ["SELECT median(latency_ms) OVER () FROM spans", /GROUP BY/],
    [`SELECT id FROM spans WHERE attributes @> '{"tool.name": "search"}'`, /attributes ->> 'tool.name'/],
  ],
};

const nested = (depth, open, close, inner = "1") => `${open.repeat(depth)}${inner}${close.repeat(depth)}`;
const listOf = (count, item, separator) => Array.from({ length: count }, (_, at) => item(at)).join(separator);

describe.each(backends)("on %s", async (dialect) => {
  const engine = await openEngine(dialect, testDatabaseUrl);
  afterAll(engine.close);

  test.each([...everywhere, ...particular[dialect]])("%j is refused with %s", (sql, reason) => {
    const refusal = engine.refusal(sql);
    expect(refusal).toMatch(/^invalid_input: /);
    expect(refusal).toMatch(reason);
  });

  test.each([
    ["brackets", `SELECT ${nested(20_000, "(", ")")}`],
    ["one bracket too many", `SELECT ${nested(201, "(", ")")}`],
    ["a chain of operators", `SELECT 1${"+1".repeat(45_000)}`],
    ["prefixes", `SELECT ${"NOT ".repeat(20_000)}1`],
    ["CASE", `SELECT ${nested(4000, "CASE WHEN 1 THEN ", " END")}`],
    ["joins", `SELECT 1 FROM spans${",spans".repeat(15_000)}`],
    ["set operators", `SELECT 1${" UNION SELECT 1 EXCEPT SELECT 1".repeat(3000)}`],
  ])("nesting by %s is refused by its limit, and the next statement runs", async (_, sql) => {
    expect(engine.refusal(sql)).toMatch(/^limit: .*limits\.statementDepth/);
    expect(await engine.values("SELECT count(*) FROM prices WHERE id < ?", [sql.length + 0.5])).toEqual([1]);
  });

  test.each([
    ["text", `SELECT '${"é".repeat(60_000)}'`],
    [
      "rewrites that repeat their operand",
      `SELECT ${nested(60, "time_bucket('2 months', ", ")", "start_time")} FROM spans`,
    ],
    ["stars", `WITH c AS (SELECT ${listOf(1000, String, ",")}) ${listOf(300, () => "SELECT * FROM c", " UNION ")}`],
    ["an alias of long text", `SELECT '${"x".repeat(50_000)}' AS a WHERE ${listOf(4000, () => "a = a", " OR ")}`],
    [
      "times in many forms",
      `SELECT 1 FROM spans WHERE id IN (${listOf(2500, () => "time_bucket('2mon',start_time)IS NULL", ",")})`,
    ],
    [
      "natural joins",
      `WITH c AS (SELECT ${listOf(1900, (at) => `1 a${at}`, ",")}) SELECT 1 FROM ${listOf(40, (at) => `c c${at}`, " NATURAL JOIN ")}`,
    ],
    [
      "sort keys sought in a long union",
      `${listOf(4000, () => "SELECT 1 + 1", " UNION ")} ORDER BY ${listOf(1000, () => "1 + 1", ",")}`,
    ],
    ["a dotted key", `SELECT attributes ->> '${"a.".repeat(40_000)}a' FROM spans`],
  ])("growth by %s is refused by its limit", (_, sql) => {
    expect(engine.refusal(sql)).toMatch(/^limit: .*limits\.statementBytes/);
  });

  test.each([
    ["brackets", `SELECT ${nested(200, "(", ")")}`],
    ["calls", `SELECT ${nested(200, "abs(", ")")}`],
    ["subqueries", `SELECT ${nested(120, "(SELECT ", ")")}`],
    ["tables", `SELECT 1 FROM ${nested(195, "(SELECT * FROM ", ") x", "prices")}`],
    ["conditions", `SELECT 1 FROM prices WHERE ${listOf(900, (at) => `id = ${at}`, " OR ")}`],
    ["a list", `SELECT 1 FROM prices WHERE id IN (${listOf(15_000, String, ",")})`],
    ["a union", listOf(400, () => "SELECT 1", " UNION ")],
  ])("%s just within the limits run", async (_, sql) => {
    expect(await engine.values(sql)).toEqual([1]);
  });

  test("growth by a repeated parameter is refused by its limit", () => {
    const sql = `SELECT 1 WHERE 'a' || 'b' IN (${listOf(1000, () => "lower($1)", ",")})`;
    expect(engine.refusal(sql, ["x".repeat(2000)])).toMatch(/^limit: .*limits\.statementBytes/);
  });

  test("the limits of each request hold, also for a known statement", async () => {
    const guard = await loadGuard(catalogOf(dialect));
    const check = (sql, limits) =>
      guard.check({ sql, params: [], caller: localCaller, limits: { ...defaultLimits, ...limits } });
    expect(check("SELECT ((((1))))", {}).columns).toHaveLength(1);
    expect(() => check("SELECT ((((1))))", { statementDepth: 3 })).toThrow("limits.statementDepth is 3");
    expect(() => check(`SELECT 1${"+1".repeat(45_000)}`, { statementDepth: 1e6 })).toThrow("limits.statementDepth");
  });
});
