import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { type Caller, defaultLimits, localCaller, ToolError } from "@spangate/core";
import pg from "pg";
import type { Dialect } from "../catalog.ts";
import type { CheckedQuery, SqlParam } from "../checked-query.ts";
import { loadGuard } from "../guard.ts";
import { catalogOf, setUp } from "./tables.ts";

export const limitedCaller: Caller = { id: "ann", name: "Ann", role: "viewer", projects: ["app"] };

export type Rows = unknown[][];

interface Database {
  /** Runs a statement unguarded. Times come as SQLite stores them, and booleans as 0 and 1. */
  run(sql: string, params?: readonly SqlParam[]): Promise<Rows>;
  close(): Promise<void>;
}

/** A real database with the tables of `tables.ts`, and a guard before it with no second wall behind. */
export interface Engine extends Database {
  check(sql: string, params?: readonly SqlParam[], caller?: Caller): CheckedQuery;
  rows(sql: string, params?: readonly SqlParam[], caller?: Caller): Promise<Rows>;
  /** The first column. */
  values(sql: string, params?: readonly SqlParam[], caller?: Caller): Promise<unknown[]>;
  /** The code, message and hint of the guard's refusal. */
  refusal(sql: string, params?: readonly SqlParam[], caller?: Caller): string;
}

function openSqlite(): Database {
  const db = new DatabaseSync(":memory:");
  return {
    async run(sql, params = []) {
      const statement = db.prepare(sql);
      statement.setReturnArrays(true);
      return statement.all(...(params as SQLInputValue[])) as unknown as Rows;
    },
    close: async () => db.close(),
  };
}

async function openPostgres(connectionString: string): Promise<Database> {
  const { BOOL, INT2, INT4, INT8, FLOAT8, NUMERIC, TIMESTAMP, TIMESTAMPTZ } = pg.types.builtins;
  const getTypeParser = (oid: number): ((text: string) => unknown) => {
    if ([INT2, INT4, INT8, FLOAT8, NUMERIC].includes(oid)) return Number;
    if (oid === BOOL) return (text) => Number(text === "t");
    if (oid !== TIMESTAMP && oid !== TIMESTAMPTZ) return String;
    return (text) => `${text.slice(0, 19)}.${(/\.(\d+)/.exec(text)?.[1] ?? "").padEnd(6, "0")}`;
  };
  const schema = `guard_${crypto.randomUUID().slice(0, 8)}`;
  const options = `-c search_path=${schema} -c timezone=UTC -c statement_timeout=20s -c jit=off`;
  const client = new pg.Client({ connectionString, options, types: { getTypeParser } });
  await client.connect();
  await client.query(`CREATE SCHEMA ${schema}`);
  return {
    run: async (text, params = []) => (await client.query({ text, values: [...params], rowMode: "array" })).rows,
    async close() {
      await client.query(`DROP SCHEMA ${schema} CASCADE`);
      await client.end();
    },
  };
}

export async function openEngine(dialect: Dialect, postgresUrl: () => Promise<string>): Promise<Engine> {
  const db = dialect === "sqlite" ? openSqlite() : await openPostgres(await postgresUrl());
  for (const statement of setUp(dialect)) await db.run(statement);
  const guard = await loadGuard(catalogOf(dialect));
  const check: Engine["check"] = (sql, params = [], caller = localCaller) =>
    guard.check({ sql, params, caller, limits: defaultLimits });
  const rows: Engine["rows"] = async (...request) => {
    const { text, params } = check(...request);
    return db.run(text, params);
  };
  return {
    ...db,
    check,
    rows,
    values: async (...request) => (await rows(...request)).map(([value]) => value),
    refusal(...request) {
      try {
        return `accepted: ${check(...request).text.length} characters`;
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        return `${error.code}: ${error.message} ${error.hint ?? ""}`;
      }
    },
  };
}
