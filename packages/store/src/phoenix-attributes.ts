import type { Spelling, SqlText } from "./table.ts";

const attribute = (sql: Spelling, key: string): string => sql.jsonText("t.attributes", ...key.split("."));

const firstOf = (sql: Spelling, ...keys: string[]): string => `coalesce(${keys.map((key) => attribute(sql, key))})`;

const fromClaudeCode = (sql: Spelling, key: string): string =>
  `case when ${attribute(sql, "span.type")} is not null then ${attribute(sql, key)} end`;

/**
 * Columns of `spans` in an attached database. Phoenix keeps each sender's own attributes, so these follow the
 * conventions in the order that the span writer does. A test compares the two.
 */
export const fromConventions: Readonly<Record<string, SqlText>> = {
  model: (sql) =>
    `coalesce(${firstOf(sql, "llm.model_name", "embedding.model_name", "reranker.model_name")}, ${fromClaudeCode(sql, "model")}, ` +
    `${firstOf(sql, "ai.response.model", "ai.model.id", "gen_ai.response.model", "gen_ai.request.model", "model_name")})`,
  provider: (sql) =>
    firstOf(sql, "llm.provider", "llm.system", "ai.model.provider", "gen_ai.provider.name", "gen_ai.system"),
  // Phoenix gives the kind UNKNOWN to the tool calls of conventions that it does not read.
  tool_name: (sql) =>
    `case when t.span_kind = 'TOOL' or (t.span_kind = 'UNKNOWN' and (${firstOf(sql, "ai.toolCall.name", "gen_ai.tool.name")} is not null ` +
    `or 'tool' in (${attribute(sql, "span.type")}, ${attribute(sql, "traceloop.span.kind")}))) ` +
    `then coalesce(${attribute(sql, "tool.name")}, ${fromClaudeCode(sql, "tool_name")}, ` +
    `${firstOf(sql, "ai.toolCall.name", "gen_ai.tool.name", "traceloop.entity.name")}) end`,
};

/** Ours are also built from messages and events, which SQL cannot repeat, so a search of Phoenix's would miss spans. */
export const onlyOpenInference: readonly string[] = ["input", "output"];
