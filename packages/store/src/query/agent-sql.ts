import { type Caller, JsonText, type Limits, ToolError } from "@spangate/core";
import {
  allowedFunctions,
  type CatalogTable,
  type CheckedQuery,
  type Guard,
  type GuardRequest,
  loadGuard,
  type SqlCatalog,
  type SqlParam,
  tableFunctions,
  visibleTables,
} from "@spangate/sql";
import type { Backend } from "../backend.ts";
import { catalogFunctions, readableColumns } from "../catalog.ts";
import { Admission, type QueryStats, type Turn } from "./admission.ts";
import type { Engine, Reach } from "./engine.ts";
import { createTurns } from "./turns.ts";

export interface QueryOptions extends Turn {
  /** Cuts the result here and says so. Without it, a result past `limits.statementRows` is an error. */
  readonly rowLimit?: number;
  readonly validateOnly?: boolean;
}

/** What the JSON text of a result holds. */
export interface QueryResult<Row = Record<string, unknown>> {
  columns: string[];
  rows: Row[];
  row_count: number;
  row_count_is_partial: boolean;
  notes: string[];
}

export interface AgentSql {
  /** Every table that agent SQL can name, those of an attached store's own state included. */
  readonly catalog: SqlCatalog;
  /** The tables of the catalog that are open to this caller. */
  tablesFor(caller: Caller): CatalogTable[];
  /** Passes a statement through the guard, which keeps it within the caller's scope. */
  check(request: {
    sql: string;
    params?: readonly SqlParam[];
    caller: Caller;
    signal?: AbortSignal;
  }): Promise<CheckedQuery>;
  /** Runs a checked statement within the limits, and gives a `QueryResult` as JSON text. */
  query(checked: CheckedQuery, options?: QueryOptions): Promise<JsonText>;
  /** Starts in the background what the first statement would otherwise wait for. */
  warm(): void;
  stats(): QueryStats & { readonly workers: number };
}

/** One database that agent SQL can reach. */
export interface Source {
  readonly backend: Backend;
  readonly tables: readonly CatalogTable[];
  createEngine(reach: Reach): Engine;
}

interface Target {
  readonly catalog: SqlCatalog;
  readonly engine: Engine;
  guard?: Promise<Guard>;
}

function toTarget({ backend, tables, createEngine }: Source): Target {
  const { dialect } = backend;
  const reach = {
    tables: readableColumns(tables, backend),
    functions: [...allowedFunctions[dialect], ...catalogFunctions(tables)],
    tableFunctions: [...tableFunctions[dialect]],
  };
  return { catalog: { dialect, tables }, engine: createEngine(reach) };
}

/** Checking a longer statement can hold the main thread for long enough that other callers notice. */
const quickCharacters = 4000;

function guardOf(target: Target): Promise<Guard> {
  target.guard ??= loadGuard(target.catalog);
  return target.guard;
}

/** The tables of a target that a statement seems to read. This only picks a guard; the guard decides. */
function namedIn(sql: string, { catalog }: Target): string[] {
  const words = new Set(sql.toLowerCase().match(/(?<=(?:from|join|,)\s{0,80}"?)\b\w+/g));
  return catalog.tables.map((table) => table.name).filter((name) => words.has(name));
}

/** `stateSource` is the separate database that holds Spangate's own state beside an attached one. */
export function createAgentSql(
  source: Source,
  stateSource: Source | undefined,
  limits: Limits,
): AgentSql & { pingEngine(): Promise<unknown>; close(): Promise<void> } {
  const main = toTarget(source);
  const state = stateSource && toTarget(stateSource);
  const targets = state ? [main, state] : [main];
  const catalog = { dialect: main.catalog.dialect, tables: targets.flatMap((target) => target.catalog.tables) };
  const admission = new Admission(limits);
  const caps = { maxRows: limits.statementRows, maxBytes: limits.statementResultBytes };
  const closedError = (): ToolError => new ToolError("unavailable", "The store is closed.");
  const inTurn = createTurns();
  async function checkOn(target: Target, request: GuardRequest, signal?: AbortSignal): Promise<CheckedQuery> {
    const guard = await guardOf(target);
    const { length } = request.sql;
    // One that is past the limit is refused unread.
    if (length <= quickCharacters || length > limits.statementBytes) return guard.check(request);
    return inTurn(() => {
      signal?.throwIfAborted();
      return guard.check(request);
    });
  }
  let closed = false;
  return {
    catalog,
    tablesFor: (caller) => visibleTables(catalog, caller),
    async check({ sql, params = [], caller, signal }) {
      const request = { sql, params, caller, limits };
      try {
        return await checkOn(main, request, signal);
      } catch (error) {
        const [stateTable] = state && sql.length <= limits.statementBytes ? namedIn(sql, state) : [];
        if (!state || !stateTable) throw error;
        const [phoenixTable] = namedIn(sql, main);
        if (!phoenixTable) return checkOn(state, request, signal);
        throw new ToolError(
          "invalid_input",
          `${phoenixTable} is in the attached Phoenix database and ${stateTable} is in Spangate's own, so one statement cannot read both.`,
          "Query each by itself and join the rows in the program.",
        );
      }
    },
    async query({ text, params, columns, notes, tables }, { rowLimit, validateOnly = false, ...turn } = {}) {
      if (closed) throw closedError();
      const { engine } = state?.catalog.tables.some(({ name }) => name === tables[0]?.name) ? state : main;
      const told = validateOnly ? [...notes, "The statement is valid. It was not run."] : notes;
      const statement = { text, params, columns, notes: told, rowLimit, validateOnly, ...caps };
      return new JsonText(await admission.run(() => engine.start(statement), turn));
    },
    warm() {
      main.engine.warm();
      // The first statement reports a failure to load.
      guardOf(main).catch(() => {});
    },
    stats: () => ({ ...admission.stats(), workers: targets.reduce((sum, { engine }) => sum + engine.size(), 0) }),
    pingEngine() {
      const nothing = { params: [], columns: [], notes: [], rowLimit: undefined, validateOnly: false };
      return main.engine.start({ text: "select 1", ...nothing, ...caps }).result;
    },
    async close() {
      closed = true;
      admission.stopAll(closedError());
      await Promise.all(targets.map(({ engine }) => engine.close()));
    },
  };
}
