import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { messageOf, ToolError } from "@spangate/core";
import type { QueryResult } from "kysely";
import { storedTime, toIsoTime } from "../iso-time.ts";
import { referenceGone } from "../lost-race.ts";
import { parseJson } from "../parse-json.ts";
import { Encoded } from "../values.ts";
import { isForeignKeyFailure, resultCodes, sqliteCode } from "./result-codes.ts";

type Decode = (value: unknown) => unknown;

interface Prepared {
  readonly statement: StatementSync;
  /** Absent for a statement that returns no rows. */
  readonly columns?: readonly { readonly name: string; readonly decode?: Decode }[];
}

/** A prepared statement takes memory in proportion to its text, so the cache is bounded by text. */
const cachedSqlChars = 512 * 1024;

const decodeTime: Decode = (value) => toIsoTime(String(value)) ?? value;

function decoderFor(declaredType: string | null): Decode | undefined {
  // An expression has no declared type, and `max(start_time)` is a time all the same.
  if (declaredType === null)
    return (value) => (typeof value === "string" && storedTime.test(value) ? decodeTime(value) : value);
  if (/^timestamp/i.test(declaredType)) return decodeTime;
  if (/^json/i.test(declaredType)) return (value) => (typeof value === "string" ? parseJson(value) : value);
  if (/^bool/i.test(declaredType)) return Boolean;
  return undefined;
}

function encode(value: unknown): SQLInputValue {
  if (value instanceof Encoded) return value.toSqlite();
  return typeof value === "boolean" ? Number(value) : (value as SQLInputValue);
}

/** One connection to a file, with its prepared statements. It never waits for a lock: a busy database throws. */
export class SqliteHandle {
  readonly database: DatabaseSync;
  readonly #prepared = new Map<string, Prepared>();
  #preparedChars = 0;

  constructor(path: string, readOnly: boolean) {
    this.database = new DatabaseSync(path, { readOnly, allowExtension: true, timeout: 0 });
  }

  run<Row>(text: string, parameters: readonly unknown[] = []): QueryResult<Row> {
    try {
      return this.#execute(text, parameters);
    } catch (error) {
      if (isForeignKeyFailure(error)) throw referenceGone(error);
      const code = sqliteCode(error);
      if (code !== resultCodes.full && code !== resultCodes.ioError) throw error;
      const message = `The store's disk failed: ${messageOf(error)}.`;
      throw new ToolError("unavailable", message, "Free some space on it, then try again.", { cause: error });
    }
  }

  #execute<Row>(text: string, parameters: readonly unknown[]): QueryResult<Row> {
    const { statement, columns } = this.#prepare(text);
    const values = parameters.map(encode);
    if (!columns) {
      const { changes, lastInsertRowid } = statement.run(...values);
      return { rows: [], numAffectedRows: BigInt(changes), insertId: BigInt(lastInsertRowid) };
    }
    const rows = (statement.all(...values) as unknown as unknown[][]).map((cells) => {
      const row: Record<string, unknown> = {};
      columns.forEach(({ name, decode }, index) => {
        const cell = cells[index];
        row[name] = decode && cell !== null ? decode(cell) : cell;
      });
      return row as Row;
    });
    return { rows };
  }

  #prepare(text: string): Prepared {
    const cached = this.#prepared.get(text);
    if (cached) return cached;
    const statement = this.database.prepare(text);
    statement.setReturnArrays(true);
    const columns = statement.columns().map(({ name, type }) => ({ name, decode: decoderFor(type) }));
    const prepared = { statement, columns: columns.length > 0 ? columns : undefined };
    // Some pragmas take effect when they are prepared.
    if (text.startsWith("pragma")) return prepared;
    this.#prepared.set(text, prepared);
    this.#preparedChars += text.length;
    for (const oldest of this.#prepared.keys()) {
      if (this.#preparedChars <= cachedSqlChars) break;
      this.#prepared.delete(oldest);
      this.#preparedChars -= oldest.length;
    }
    return prepared;
  }
}
