import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { openAt, writerPragmas } from "@spangate/store/testing";
import pg from "pg";

type Row = SQLInputValue[];

/** A store's tables and indexes through the driver alone. Its commits wait for the disk, and it checks no foreign keys. */
export interface BareDatabase extends AsyncDisposable {
  read(statement: string): Promise<Row[]>;
  run(statement: string): Promise<void>;
  insert(table: string, rows: readonly Row[]): Promise<void>;
}

/** Every table that ingest fills in proportion to the spans, with its key, which is its first column. */
const filledTables = {
  project_sessions: "id",
  traces: "id",
  spans: "id",
  span_payloads: "span_rowid",
  span_costs: "id",
  span_cost_details: "id",
};

const MAX_PARAMETERS = 65_535;

function openSqlite(path: string): BareDatabase {
  const database = new DatabaseSync(path, { enableForeignKeyConstraints: false, returnArrays: true, timeout: 60_000 });
  database.exec(`pragma synchronous = full; ${writerPragmas}`);
  return {
    read: async (statement) => database.prepare(statement).all() as unknown as Row[],
    run: async (statement) => database.exec(statement),
    async insert(table, rows) {
      const statement = database.prepare(`insert into ${table} values (${rows[0]?.map(() => "?")})`);
      for (const row of rows) statement.run(...row);
    },
    [Symbol.asyncDispose]: async () => database.close(),
  };
}

async function openPostgres(url: string, schema: string | undefined): Promise<BareDatabase> {
  const client = new pg.Client({ connectionString: url, types: { getTypeParser: () => String } });
  await client.connect();
  await client.query(`set search_path = "${schema}"; set session_replication_role = replica`);
  return {
    read: async (text) => (await client.query({ text, rowMode: "array" })).rows,
    run: async (text) => void (await client.query(text)),
    async insert(table, rows) {
      const width = rows[0]?.length ?? 1;
      const size = Math.floor(MAX_PARAMETERS / width);
      for (let start = 0; start < rows.length; start += size) {
        const part = rows.slice(start, start + size);
        const tuples = part.map((row, at) => `(${row.map((_, column) => `$${at * width + column + 1}`)})`);
        await client.query(`insert into ${table} values ${tuples}`, part.flat());
      }
    },
    [Symbol.asyncDispose]: () => client.end(),
  };
}

export async function openBare(db: string): Promise<BareDatabase> {
  await using store = await openAt({ db });
  return store.dialect === "sqlite" ? openSqlite(db) : await openPostgres(store.location.db, store.location.schema);
}

/** Inserts the rows that only `source` has, ready-made, in this many commits. Gives the milliseconds of the inserts alone. */
export async function catchUp(source: BareDatabase, target: BareDatabase, commits: number): Promise<number> {
  const fresh = new Map<string, Row[]>();
  for (const [table, key] of Object.entries(filledTables)) {
    const [last] = await target.read(`select coalesce(max(${key}), 0) from ${table}`);
    fresh.set(table, await source.read(`select * from ${table} where ${key} > ${last} order by ${key}`));
  }
  const since = performance.now();
  for (let commit = 0; commit < commits; commit++) {
    await target.run("begin");
    for (const [table, rows] of fresh) {
      const edge = (at: number): number => Math.floor((rows.length * at) / commits);
      const part = rows.slice(edge(commit), edge(commit + 1));
      if (part.length > 0) await target.insert(table, part);
    }
    await target.run("commit");
  }
  return performance.now() - since;
}
