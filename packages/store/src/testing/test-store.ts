import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defaultLimits, type Limits, type Log } from "@spangate/core";
import type { Dialect } from "@spangate/sql";
import { openStore, type Store, type StoreLocation } from "../store.ts";

export type TestBackend = Dialect;

const { TEST_DATABASE_URL, TEST_DATABASE_STARTER } = process.env;

/** Without PostgreSQL the global setup has said so, or has failed in CI. */
export const backends: readonly TestBackend[] =
  TEST_DATABASE_URL || TEST_DATABASE_STARTER ? ["sqlite", "postgres"] : ["sqlite"];

export const silentLog: Log = { info() {}, warn() {}, error() {} };

export async function testDatabaseUrl(): Promise<string> {
  if (TEST_DATABASE_URL) return TEST_DATABASE_URL;
  const response = await fetch(TEST_DATABASE_STARTER ?? "");
  if (!response.ok) throw new Error(`PostgreSQL did not start: ${await response.text()}`);
  return response.text();
}

/** An empty place for a store, removed on disposal: a file, or a schema of the shared server. */
export async function testLocation(backend: TestBackend): Promise<{ location: StoreLocation } & AsyncDisposable> {
  const folder = mkdtempSync(join(tmpdir(), "spangate-test-"));
  const stateDb = join(folder, "state.db");
  const schema = `test_${crypto.randomUUID().slice(0, 8)}`;
  const location =
    backend === "sqlite" ? { db: join(folder, "store.db"), stateDb } : { db: await testDatabaseUrl(), schema, stateDb };
  return {
    location,
    async [Symbol.asyncDispose]() {
      rmSync(folder, { recursive: true, force: true });
      // A throwaway server goes as a whole, which is quicker than dropping its schemas.
      if (backend === "sqlite" || !TEST_DATABASE_URL) return;
      const { connectPostgres } = await import("../postgres/connect.ts");
      const { db, close } = connectPostgres(location.db, schema, silentLog);
      await db.schema.dropSchema(schema).ifExists().cascade().execute().finally(close);
    },
  };
}

export function openAt(location: StoreLocation, limits: Partial<Limits> = {}): Promise<Store> {
  return openStore({ ...location, limits: { ...defaultLimits, ...limits }, log: silentLog });
}

/** The same store, which removes its place when it is closed. */
export function owning(store: Store, place: AsyncDisposable): Store {
  const close = (): Promise<void> => store.close().finally(() => place[Symbol.asyncDispose]());
  return { ...store, close, [Symbol.asyncDispose]: close };
}

/** A fresh, migrated store that is removed when it is closed: `await using store = await openTestStore(backend)`. */
export async function openTestStore(backend: TestBackend, limits?: Partial<Limits>): Promise<Store> {
  const place = await testLocation(backend);
  return owning(await openAt(place.location, limits), place);
}
