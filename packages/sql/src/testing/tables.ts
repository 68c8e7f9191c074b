import type { CatalogColumn, CatalogTable, ColumnType, Dialect, SqlCatalog } from "../catalog.ts";
import { quoteText } from "../print.ts";

type Value = string | number | boolean | object | null;

const at = (clock: string): string => `2025-07-02 ${clock}`;

const llm = (model: string, prompt: number | string): object => ({
  llm: { model_name: model, token_count: { prompt }, input_messages: [{ message: { role: "user" } }] },
});

/** Synthetic. The project `hidden` has text that must never reach a caller who is limited to `app`. */
const spans: Value[][] = [
  [1, 1, "a1", null, "agent", "AGENT", at("16:00:00.000000"), at("16:00:09.000000"), "app", "t1", 9000, null, null],
  [2, 1, "a2", "a1", "chat", "LLM", at("16:00:00.999600"), at("16:00:01.099600"), "app", "t1", 100, "small", 9],
  [3, 1, "a3", "a2", "chat", "LLM", at("16:09:59.999999"), at("16:10:00.250499"), "app", "t1", 250.5, "large", 100],
  [4, 2, "b1", null, "search", "TOOL", at("16:10:00.000000"), at("16:10:00.040000"), "app", "t2", 40, null, null],
  [5, 2, "b2", "b1", "chat", "LLM", at("23:47:31.500000"), at("23:47:31.900000"), "app", "t2", 400, "small", 20],
  [
    6,
    3,
    "c1",
    null,
    "secret",
    "LLM",
    "2025-07-03 01:00:00.000000",
    "2025-07-03 01:00:01.000000",
    "hidden",
    "t3",
    1000,
    "secret",
    7,
  ],
];

const attributes: object[] = [
  { a: 1, "a.b": 2, x: { y: 3, "y.z": 4 }, "x.y.w": 5, tags: { 0: "zero" }, at: "2025-07-02T18:00:00.999600+02:00" },
  { ...llm("small", 9), status: 200, cached: true, limit: 10 },
  { ...llm("large", 100), status: "200", cached: false, limit: 20 },
  { tool: { name: "search" }, status: 500 },
  llm("small", "20"),
  llm("secret", 7),
];

const spanColumns =
  "id integer, trace_rowid integer, span_id text, parent_id text, name text, span_kind text, start_time time, end_time time, project text, trace_id text, latency_ms real, model text, input_tokens integer";

const stored: Record<string, { columns: string; rows: Value[][] }> = {
  span_rows: { columns: `${spanColumns}, internal text`, rows: spans.map((row) => [...row, "secret"]) },
  payloads: {
    columns: "id integer, attributes json, input text",
    rows: attributes.map((value, index) => [index + 1, value, JSON.stringify({ q: `question ${index + 1}` })]),
  },
  traces: {
    columns: "id integer, project_rowid integer, trace_id text, start_time time, sampled boolean",
    rows: [
      [1, 1, "t1", at("16:00:00.000000"), true],
      [2, 1, "t2", at("16:10:00.000000"), false],
      [3, 2, "t3", "2025-07-03 01:00:00.000000", true],
      [4, 1, "t4", "2025-07-04 00:00:00.000000", null],
    ],
  },
  projects: {
    columns: "id integer, name text",
    rows: [
      [1, "app"],
      [2, "hidden"],
    ],
  },
  runs: {
    columns: "id integer, owner text, code text",
    rows: [
      [1, "ann", "mine"],
      [2, "bob", "secret"],
    ],
  },
  prices: { columns: "id integer, name text", rows: [[1, "small"]] },
  api_keys: { columns: "id integer, hash text", rows: [[1, "secret"]] },
};

const declared = (columns: string): CatalogColumn[] =>
  columns.split(", ").map((column) => {
    const [name = "", type] = column.split(" ");
    return { name, type: type as ColumnType };
  });

/** Statements that make the stored tables, and `spans` as one plain table on which a statement can run unguarded. */
export function setUp(dialect: Dialect): string[] {
  const types: Record<string, string> =
    dialect === "sqlite" ? { time: "text", json: "text" } : { time: "timestamptz", json: "jsonb", real: "float8" };
  const spelled = (value: Value): string => {
    if (value === null || typeof value === "number" || typeof value === "boolean") return String(value);
    return quoteText(dialect, typeof value === "string" ? value : JSON.stringify(value));
  };
  const tables = Object.entries(stored).flatMap(([name, { columns, rows }]) => [
    `CREATE TABLE ${name} (${declared(columns).map((column) => `${column.name} ${types[column.type] ?? column.type}`)}, PRIMARY KEY (id))`,
    `INSERT INTO ${name} VALUES ${rows.map((row) => `(${row.map(spelled)})`)}`,
  ]);
  const plain = declared(spanColumns).map(({ name }) => `s.${name}`);
  return [
    ...tables,
    "CREATE INDEX by_kind ON span_rows (project, span_kind, latency_ms)",
    "CREATE INDEX by_start ON span_rows (start_time)",
    "CREATE INDEX by_project ON span_rows (project, start_time)",
    "CREATE INDEX by_span ON span_rows (span_id)",
    "CREATE INDEX by_trace ON span_rows (trace_rowid)",
    `CREATE TABLE spans AS SELECT ${plain}, p.attributes, p.input FROM span_rows s JOIN payloads p ON p.id = s.id`,
  ];
}

/** `payload` gives the SQL that reads a heavy column. */
export function catalogOf(
  dialect: Dialect,
  payload = (name: string): string => `SELECT p.${name} FROM payloads p WHERE p.id = t.id`,
): SqlCatalog {
  const table = (name: string, more: Partial<CatalogTable> = {}): CatalogTable => ({
    name,
    area: "test",
    note: "",
    source: name,
    columns: declared(stored[name]?.columns ?? ""),
    ...more,
  });
  const columns: CatalogColumn[] = [
    ...declared(spanColumns).map((column, index) => ({
      ...column,
      added: index >= 8,
      neverNull: column.name === "latency_ms",
      indexedAfter: column.name === "start_time" ? [["project"], []] : undefined,
    })),
    { name: "attributes", type: "json", heavy: true, dottedKeys: true, expression: payload("attributes") },
    { name: "input", type: "text", heavy: true, added: true, expression: payload("input") },
    { name: "cost_usd", type: "real", added: true, unavailable: "Import the database first." },
  ];
  const tables = [
    table("spans", { source: "span_rows", columns, inProjects: (names) => `t.project IN ${names}` }),
    table("traces", { inProjects: (names) => `t.project_rowid IN (SELECT id FROM projects WHERE name IN ${names})` }),
    table("projects", { inProjects: (names) => `t.name IN ${names}` }),
    table("runs", { ownerColumn: "owner" }),
    table("prices"),
  ];
  return { dialect, tables };
}
