import type { Dialect, SqlCatalog } from "@spangate/sql";

const dialectNames: Record<Dialect, string> = { sqlite: "SQLite", postgres: "PostgreSQL" };

export const instructions =
  "Use run_program for LLM traces (latency, errors, tokens, cost), prompts, datasets, evals and connected MCP servers.";

const MOST_SERVER_CHARACTERS = 160;

/** All that a model knows before its first call. Clients cut it at 2,048 characters, whatever is configured. */
export function describeRunProgram(
  { dialect, tables }: SqlCatalog,
  servers: readonly string[],
  shownBytes: number,
): string {
  const unavailable = (table: string, column: string): boolean =>
    tables.find(({ name }) => name === table)?.columns.find(({ name }) => name === column)?.unavailable !== undefined;
  const columnsOf = (table: string, names: string): string =>
    `${table}(${names
      .split(" ")
      .filter((column) => !unavailable(table, column))
      .join(", ")})`;
  const totals = unavailable("spans", "cost_usd")
    ? "tokens and cost are in span_costs"
    : "sum() of tokens or cost is right as it is";
  const named = servers.join(", ");
  const upstream =
    servers.length === 0
      ? ""
      : `\nOther MCP servers (${named.length > MOST_SERVER_CHARACTERS ? `${servers.length} of them` : named}): await mcp.server.tool(args).`;
  return `Run a TypeScript program; only what it returns or logs comes back, up to ${Math.floor(shownBytes / 1000)} KB. Tools are async globals. No imports, network or state between runs.

return (await executeSql("SELECT model, sum(cost_usd) AS usd FROM spans WHERE project = ? GROUP BY 1", ["app"])).rows

SQL is read-only ${dialectNames[dialect]}, with percentile(x, 0..100), median(x), time_bucket('10 minutes', time). Times are UTC; compare with ISO text.
${columnsOf("spans", "id project trace_rowid trace_id span_id parent_id session_id name span_kind status_code status_message start_time end_time latency_ms model provider tool_name input output input_tokens output_tokens cached_tokens cost_usd attributes events")}
- span_kind: LLM, TOOL, AGENT, CHAIN, RETRIEVER, UNKNOWN… status_code: OK, ERROR, UNSET
- ${totals}. attributes ->> 'llm.model_name' reads a path
- parent: p.trace_rowid = c.trace_rowid AND p.span_id = c.parent_id
${columnsOf("span_annotations", "span_rowid project name label score explanation")}: evals and error labels, span_rowid = spans.id. TRAIL: name 'trail_error' (label = category, score 0.3/0.6/1.0 = low/medium/high impact), 'trail_reliability'
traces(id, trace_id, project_rowid, start_time, latency_ms), projects(id, name)

describeSqlSchema({detail: "detailed"}) shows the projects, annotation names and attributes really there; ({search}) finds other tables.
searchTools({query}) and describeTools({names}) declare the tools for prompts, datasets, experiments, model evals, RAG, artifacts and saved programs.${upstream}`;
}
