import { ToolError } from "@spangate/core";
import { LRUCache } from "lru-cache";
import type { SqlCatalog } from "./catalog.ts";
import { kindOf } from "./check/params.ts";
import type { CheckedQuery, Guard, GuardRequest, SqlParam } from "./checked-query.ts";
import type { DialectFacts } from "./dialect.ts";
import { type Rebuilt, rebuild } from "./rebuild.ts";
import { refuse, tooDeep } from "./refusals.ts";

interface Remembered extends Rebuilt {
  readonly pinnedValues: readonly (SqlParam | undefined)[];
}

const rememberedCharacters = 4_000_000;

async function loadDialect({ dialect }: SqlCatalog): Promise<DialectFacts> {
  if (dialect === "sqlite") return (await import("./sqlite/dialect.ts")).sqlite;
  return (await import("./postgres/dialect.ts")).loadPostgres();
}

function checkText({ sql, limits }: GuardRequest): void {
  const bytes = Buffer.byteLength(sql);
  if (bytes > limits.statementBytes) {
    throw new ToolError(
      "limit",
      `The statement is ${bytes} bytes, past limits.statementBytes (${limits.statementBytes}).`,
      "Pass long values as parameters, and a long list as one JSON array.",
    );
  }
  if (sql.includes("\0"))
    refuse("The statement holds a NUL character.", "Remove it, or pass that text as a parameter.");
}

/** Everything but pinned values that the rebuilt text depends on. */
function keyOf({ sql, params, caller, limits }: GuardRequest): string {
  const { id, role, projects } = caller;
  return JSON.stringify([id, role, projects, limits.statementBytes, limits.statementDepth, params.map(kindOf)]) + sql;
}

export async function loadGuard(catalog: SqlCatalog): Promise<Guard> {
  const dialect = await loadDialect(catalog);
  const statements = new LRUCache<string, Remembered>({
    max: 1000,
    maxSize: rememberedCharacters,
    sizeCalculation: ({ text }, key) => key.length + text.length,
  });

  function rebuilt(request: GuardRequest): Rebuilt {
    const { params, limits } = request;
    const key = keyOf(request);
    const known = statements.get(key);
    if (known?.pinned.every((index, at) => params[index] === known.pinnedValues[at])) return known;
    try {
      const fresh = rebuild(request, catalog, dialect);
      statements.set(key, { ...fresh, pinnedValues: fresh.pinned.map((index) => params[index]) });
      return fresh;
    } catch (error) {
      // The limit can be set higher than the stack allows, and CTEs that read each other nest without brackets.
      throw error instanceof RangeError && /call stack/.test(error.message) ? tooDeep(limits.statementDepth) : error;
    }
  }

  return {
    check(request) {
      checkText(request);
      const { text, bound, columns, tables, notes } = rebuilt(request);
      const params: CheckedQuery["params"] = bound.map((index) => request.params[index] ?? null);
      return { text, params, columns, tables, notes } as CheckedQuery;
    },
  };
}
