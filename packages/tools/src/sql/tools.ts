import { defineTool } from "@spangate/core";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { describeHoldings } from "./holdings.ts";
import { details, schemaText, selectTables } from "./schema-text.ts";

const executeSql = defineTool({
  name: "executeSql",
  summary: "Run one read-only SQL statement and return its rows as objects.",
  effect: "read",
  projectScoped: true,
  positional: ["sql", "params"],
  input: z.strictObject({
    sql: z.string().describe("One SELECT; describeSqlSchema() shows the tables"),
    params: z
      .array(z.union([z.string(), z.number(), z.boolean(), z.null()], "Expected a string, number, boolean or null"))
      .optional()
      .describe("A value for each ?, in order"),
    row_limit: z.int().positive().optional().describe("Return at most this many rows; without it none are cut"),
    validate_only: z.boolean().optional().describe("Check the statement and name its columns without running it"),
  }),
  output: z.object({
    columns: z.array(z.string()),
    rows: z.array(z.record(z.string(), z.unknown())),
    row_count: z.int(),
    row_count_is_partial: z.boolean().describe("Whether row_limit cut the result"),
    notes: z.array(z.string()),
  }),
  async run({ sql, params, row_limit, validate_only }, { store, caller, signal }: ToolContext) {
    const checked = await store.check({ sql, params, caller, signal });
    return store.query(checked, { callerId: caller.id, signal, rowLimit: row_limit, validateOnly: validate_only });
  },
});

const describeSqlSchema = defineTool({
  name: "describeSqlSchema",
  summary: "Show the tables and columns that executeSql can query, as commented DDL.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({
    area: z.string().optional().describe("One area, such as telemetry or datasets"),
    tables: z.array(z.string()).optional(),
    detail: z
      .enum(details)
      .default("brief")
      .describe("detailed adds the projects, kinds, annotations and attribute paths stored; full shows every table"),
    search: z.string().optional().describe("Words to find in the names and notes of tables and columns"),
  }),
  output: z.string(),
  async run(request, context: ToolContext) {
    const { store, caller } = context;
    const selection = selectTables(store.tablesFor(caller), request);
    const text = schemaText(store, selection, request.detail);
    const telemetry = selection.shown.some((table) => table.area === "telemetry");
    if (request.detail === "brief" || !(telemetry || request.search)) return text;
    return `${text}\n\n${await describeHoldings(context, selection.words)}`;
  },
});

export const sqlTools = [executeSql, describeSqlSchema];
