import { constants, DatabaseSync, type SQLOutputValue, type StatementSync } from "node:sqlite";
import type { Statement } from "../query/engine.ts";
import { CapPassed, ResultWriter } from "../query/result-writer.ts";
import { refusalOf } from "./authorizer.ts";
import type { WorkerFailure, WorkerSetup } from "./frames.ts";
import { resultCodes, sqliteCode } from "./result-codes.ts";

const cachedStatements = 64;

class Refused extends Error {}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** A column's type is a hint: SQLite lets any row hold anything, and each value is given as what it is. */
function cellEncoder(writer: ResultWriter, { columns }: Statement): (cell: SQLOutputValue, column: number) => string {
  const types = columns.map((column) => column.type);
  return (cell, column) => {
    const type = types[column];
    switch (typeof cell) {
      case "bigint":
        if (type === "boolean" && (cell === 0n || cell === 1n)) return String(cell === 1n);
        return writer.exact(cell, column);
      case "number":
        return writer.float(cell, column);
      case "string":
        if (type === "time") return writer.time(cell);
        return type === "json" && isJson(cell) ? writer.json(cell, column) : JSON.stringify(cell);
      default:
        return writer.bytes(Buffer.from(cell as Uint8Array).toString("hex"), column);
    }
  };
}

function toFailure(error: unknown): WorkerFailure {
  const detail = (error as Error).message;
  if (error instanceof CapPassed) return { failure: error.cap, detail };
  if (error instanceof Refused) return { failure: "forbidden", detail };
  const code = sqliteCode(error);
  if (code === resultCodes.tooBig || code === resultCodes.noMemory) return { failure: "memory", detail };
  return { failure: code === resultCodes.busy ? "busy" : "statement", detail };
}

/** Opens the file read-only behind the authorizer. The function that it gives returns a result's JSON text. */
export function openRunner({ path, reach, memoryMb }: WorkerSetup): (statement: Statement) => string | WorkerFailure {
  const database = new DatabaseSync(path, {
    readOnly: true,
    timeout: 5000,
    limits: { attach: 0, length: Math.min(memoryMb * 2 ** 18, 2 ** 28) },
  });
  // Sorting in memory keeps it under the watchdog, where a temporary file could fill the disk.
  database.exec(
    `pragma query_only = on; pragma temp_store = memory; pragma cache_size = -${Math.min(memoryMb, 512) * 128}`,
  );
  let refusal: string | undefined;
  database.setAuthorizer((action, first, second) => {
    const reason = refusalOf(reach, action, first, second);
    refusal ??= reason;
    return reason ? constants.SQLITE_DENY : constants.SQLITE_OK;
  });

  const cache = new Map<string, StatementSync>();
  function prepare(text: string): StatementSync {
    const cached = cache.get(text);
    if (cached) return cached;
    const prepared = database.prepare(text);
    if (prepared.sourceSQL.trim() !== text.trim()) throw new Refused("only one statement is allowed");
    // VACUUM is the one statement that asks the authorizer nothing.
    if (prepared.columns().length === 0) throw new Refused("only SELECT is allowed");
    prepared.setReturnArrays(true);
    prepared.setReadBigInts(true);
    if (cache.size === cachedStatements) cache.delete(cache.keys().next().value as string);
    cache.set(text, prepared);
    return prepared;
  }

  function run(statement: Statement): string {
    const prepared = prepare(statement.text);
    const writer = new ResultWriter(statement);
    if (statement.validateOnly) return writer.finish();
    const encode = cellEncoder(writer, statement);
    // A JavaScript number binds as a float, which would make `? || ''` give "1.0".
    const params = statement.params.map((value) =>
      typeof value === "boolean" || Number.isSafeInteger(value) ? BigInt(value as number) : value,
    );
    for (const row of prepared.iterate(...params)) if (!writer.add(row as unknown as SQLOutputValue[], encode)) break;
    return writer.finish();
  }

  return (statement) => {
    refusal = undefined;
    try {
      return run(statement);
    } catch (error) {
      return toFailure(refusal ? new Refused(refusal) : error);
    }
  };
}
