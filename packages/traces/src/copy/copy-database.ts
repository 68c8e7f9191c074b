import { open, stat } from "node:fs/promises";
import { type Limits, type Log, ToolError } from "@spangate/core";
import { isPostgresUrl, openSource, readStructure, type Store } from "@spangate/store";
import { loadPrices } from "../prices/price-list.ts";
import type { PriceConfig } from "../prices/schema.ts";
import { createSpanWriter } from "../writer/span-writer.ts";
import { copySpans } from "./copy-spans.ts";
import { copyTable } from "./copy-table.ts";
import { copyTraces } from "./copy-traces.ts";
import type { Copying, Remark, TableCounts } from "./copying.ts";
import { KeyMap } from "./key-map.ts";
import { type LeftBehind, leftBehind } from "./left-behind.ts";
import { planTables } from "./plan.ts";
import type { Side } from "./rows.ts";

export interface CopyOptions {
  readonly store: Store;
  readonly prices?: PriceConfig;
  readonly limits: Limits;
  readonly log: Log;
  /** Called after each commit, with the table's counts so far. */
  onProgress?(table: string, counts: TableCounts): void;
}

export interface CopyReport extends LeftBehind {
  readonly kind: "phoenix" | "spangate";
  /** Names the source without its credentials. */
  readonly label: string;
  /** Every table that was copied, in order. */
  readonly tables: Readonly<Record<string, TableCounts>>;
  readonly remarks: readonly Remark[];
}

const sqliteHeader = Buffer.from("SQLite format 3\0");

/** Whether this is a `postgres://` URL or a SQLite file, whatever its name. */
export async function isDatabase(pathOrUrl: string): Promise<boolean> {
  if (isPostgresUrl(pathOrUrl)) return true;
  // Reading the start of a pipe would take it from the reader that follows.
  if (!(await stat(pathOrUrl).catch(() => undefined))?.isFile()) return false;
  await using file = await open(pathOrUrl).catch(() => undefined);
  const start = await file?.read(Buffer.alloc(sqliteHeader.length), { position: 0 });
  return start?.buffer.equals(sqliteHeader) ?? false;
}

async function callerIds({ db }: Pick<Side, "db">): Promise<Set<string>> {
  const rows = await db.selectFrom("users").select("id").union(db.selectFrom("api_keys").select("id")).execute();
  return new Set(rows.map(({ id }) => id));
}

/** Adds to the store what a Phoenix database or another store holds at this moment. The source is only read. */
export async function copyDatabase(pathOrUrl: string, options: CopyOptions): Promise<CopyReport> {
  const { store, prices, limits, log, onProgress } = options;
  const target = { db: store.writable(), backend: store.backend };
  await using source = await openSource(pathOrUrl, limits, log);
  if (await source.isAt(store.location))
    throw new ToolError(
      "invalid_input",
      `${source.label} is the store itself.`,
      "Name the store to copy into with --db.",
    );
  const plans = planTables(source, await readStructure(store));
  const tables = Object.fromEntries(plans.map(({ name }) => [name, { added: 0, updated: 0, repeated: 0 }]));
  using keys = new KeyMap();
  const shared: Omit<Copying, "source"> = {
    fromPhoenix: source.kind === "phoenix",
    target,
    hasOwnCallers: source.kind === "spangate" && !(await callerIds(target)).isSubsetOf(await callerIds(source)),
    writer: createSpanWriter(store, { prices }),
    prices: await loadPrices(prices),
    keys,
    remarks: [],
    count(table, { added = 0, updated = 0, repeated = 0 }) {
      const before = tables[table] as TableCounts;
      const now = {
        added: before.added + added,
        updated: before.updated + updated,
        repeated: before.repeated + repeated,
      };
      tables[table] = now;
      onProgress?.(table, now);
    },
  };
  await source.reading(async (db) => {
    const copying = { ...shared, source: { db, backend: source.backend } };
    for (const plan of plans) {
      if (plan.name === "spans") await copySpans(copying, plan, source.columns);
      else await (plan.name === "traces" ? copyTraces : copyTable)(copying, plan);
    }
  });
  await shared.writer.settle();
  await store.refreshStatistics();
  return { kind: source.kind, label: source.label, tables, remarks: shared.remarks, ...(await leftBehind(source)) };
}
