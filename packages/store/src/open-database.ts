import { resolve } from "node:path";
import { type Limits, type Log, messageOf, ToolError } from "@spangate/core";
import { assertAttachable, isPhoenix } from "./attach.ts";
import type { Connection } from "./backend.ts";
import type { PhoenixColumns } from "./catalog.ts";
import { ledger, migrate } from "./migrate.ts";
import type { Engine, Reach } from "./query/engine.ts";
import { connectSqlite } from "./sqlite/connect.ts";
import { SqliteEngine } from "./sqlite/engine.ts";
import { tables } from "./tables/index.ts";

export interface DatabaseAddress {
  /** A file's path, or a `postgres://` URL. */
  readonly db: string;
  /** A PostgreSQL replica of `db`, for agent SQL. */
  readonly readDb?: string;
  /** The PostgreSQL schema, if the URL has no `?schema=`. */
  readonly schema?: string;
}

export interface OpenDatabase extends Connection {
  /** With its path made absolute, and its schema settled. */
  readonly address: DatabaseAddress;
  /** Set for a Phoenix database, which is left as it is. Any other has been migrated. */
  readonly phoenix: PhoenixColumns | undefined;
  createEngine(reach: Reach): Engine;
}

type Connected = Omit<OpenDatabase, "phoenix">;

export function isPostgresUrl(db: string): boolean {
  return /^postgres(ql)?(\+\w+)?:\/\//.test(db);
}

function onSqlite({ db, readDb, schema }: DatabaseAddress, limits: Limits): Connected {
  if (readDb || schema) throw new ToolError("invalid_input", "A read replica and a schema need a postgres:// --db.");
  if (db === "" || db === ":memory:" || /^[\w+]{2,}:\/\//.test(db)) {
    // A URL is left out of the message, since it may hold a password.
    const hint = "Give the path of a file, which the query workers open too, or a postgres:// URL.";
    throw new ToolError("invalid_input", "--db is neither a file's path nor a PostgreSQL URL.", hint);
  }
  const path = resolve(db);
  return {
    ...connectSqlite(path),
    address: { db: path },
    createEngine: (reach) => new SqliteEngine(path, reach, limits),
  };
}

async function onPostgres(address: DatabaseAddress, limits: Limits, log: Log): Promise<Connected> {
  const { db, readDb } = address;
  if (readDb && !isPostgresUrl(readDb)) throw new ToolError("invalid_input", "--read-db must be a postgres:// URL.");
  const { connectPostgres, findSchema } = await import("./postgres/connect.ts");
  const { createPostgresEngine } = await import("./postgres/engine.ts");
  const schema = address.schema ?? new URLSearchParams(db.split("?")[1]).get("schema") ?? (await findSchema(db, log));
  return {
    ...connectPostgres(db, schema, log),
    address: { db, readDb, schema },
    createEngine: (reach) => createPostgresEngine(readDb ?? db, schema, reach, limits, log),
  };
}

/** A schema may be shared with other applications as long as no name collides, but a file is ours or it is not. */
function assertFree({ backend, address }: Connected, present: readonly string[]): void {
  const inFile = backend.dialect === "sqlite";
  const taken = present.filter((name) => inFile || Object.hasOwn(tables, name));
  if (taken.length === 0) return;
  throw new ToolError(
    "conflict",
    `${inFile ? address.db : `The schema ${address.schema}`} holds tables of neither Spangate nor Phoenix (${taken.slice(0, 5).join(", ")}), so it was left untouched.`,
    inFile ? "Choose another --db." : "Choose another schema.",
  );
}

/** Connects, and changes nothing in a database that exists. */
export async function connect(address: DatabaseAddress, limits: Limits, log: Log): Promise<Connected> {
  return isPostgresUrl(address.db) ? onPostgres(address, limits, log) : onSqlite(address, limits);
}

export async function openDatabase(address: DatabaseAddress, limits: Limits, log: Log): Promise<OpenDatabase> {
  const inFile = !isPostgresUrl(address.db);
  let connected: Connected | undefined;
  try {
    connected = await connect(address, limits, log);
    const columns = await connected.listColumns();
    if (isPhoenix(columns)) {
      assertAttachable(columns);
      return { ...connected, phoenix: columns };
    }
    if (!columns.has(ledger)) assertFree(connected, [...columns.keys()]);
    await migrate(connected, columns.has(ledger));
    return { ...connected, phoenix: undefined };
  } catch (error) {
    await connected?.close();
    if (error instanceof ToolError) throw error;
    const message = `Cannot open ${inFile ? address.db : "the PostgreSQL database"}: ${messageOf(error)}.`;
    throw new ToolError("invalid_input", message, "Check --db, and the rights to read and write it.", { cause: error });
  }
}
