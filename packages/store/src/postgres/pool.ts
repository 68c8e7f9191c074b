import { type Log, messageOf, ToolError } from "@spangate/core";
import pg from "pg";
import { toIsoTime } from "../iso-time.ts";
import { parseJson } from "../parse-json.ts";

const { builtins } = pg.types;

/** A number where a double holds it, else its digits. */
function parseNumber(text: string): number | string {
  const value = Number(text);
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && !text.includes("Infinity") ? text : value;
}

const parseTime = (text: string): string => toIsoTime(text) ?? text;

const parsers = new Map<number, (text: string) => unknown>([
  [builtins.INT8, parseNumber],
  [builtins.NUMERIC, parseNumber],
  [builtins.TIMESTAMPTZ, parseTime],
  [builtins.TIMESTAMP, parseTime],
  [builtins.JSON, parseJson],
  [builtins.JSONB, parseJson],
]);

/** Connection faults, shutdowns, a server or disk that is full, and a primary that has become a standby. */
const outageStates = /^(08|57P0|53100|53300|25006)/;

/** Turns the loss of the database into an error that tells the caller to try again. */
export function asOutage(error: unknown): ToolError | undefined {
  const lost =
    error instanceof pg.DatabaseError
      ? outageStates.test(error.code ?? "")
      : error instanceof Error && ("syscall" in error || /connection|timeout/i.test(error.message));
  return lost ? unavailable(error) : undefined;
}

function unavailable(cause: unknown): ToolError {
  const reason = (cause as { code?: string }).code?.startsWith("E")
    ? (cause as { code: string }).code
    : messageOf(cause);
  const hint = "Try again in a few seconds; Spangate reconnects by itself.";
  return new ToolError("unavailable", `PostgreSQL is not available: ${reason}.`, hint, { cause });
}

export function createPool(url: string, log: Log, max: number): pg.Pool {
  const pool = new pg.Pool({
    // Phoenix's own URL may name a Python driver.
    connectionString: url.replace(/^postgres(ql)?\+\w+:/, "postgres:"),
    max,
    fallback_application_name: "spangate",
    connectionTimeoutMillis: 10_000,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    allowExitOnIdle: true,
    types: { getTypeParser: (oid: number) => parsers.get(oid) ?? pg.types.getTypeParser(oid) },
  });
  pool.on("error", (error) => log.warn({ reason: error.message }, "lost an idle PostgreSQL connection"));
  // The statement in flight reports the failure. Without a listener the event would end the process.
  pool.on("connect", (client) => client.on("error", () => {}));
  return pool;
}

export function borrow(pool: pg.Pool): Promise<pg.PoolClient> {
  return pool.connect().catch((error) => {
    // A wrong password or database name is no outage: trying again would not help.
    if (!(error instanceof pg.DatabaseError && /^(28|3D)/.test(error.code ?? ""))) throw unavailable(error);
    throw new ToolError("invalid_input", `PostgreSQL refused the connection: ${error.message}.`, "Check the URL.");
  });
}
