import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { getLoadablePath } from "sqlite-vec";
import { describe, expect, test } from "vitest";
import { backupStore, type Store, sql } from "./index.ts";
import { addSampleSpans, ask, backends, openAt, openTestStore, testLocation } from "./testing/index.ts";

const names = async ({ db }: Store) =>
  (await db.selectFrom("projects").select("name").orderBy("name").execute()).map((row) => row.name);

describe.each(backends)("a store on %s", (backend) => {
  test("can be opened by many at the same moment", async () => {
    await using place = await testLocation(backend);
    const stores = await Promise.all(Array.from({ length: 5 }, () => openAt(place.location)));
    await Promise.all(
      stores.map(({ db }, n) =>
        db
          .insertInto("projects")
          .values({ name: `p${n}` })
          .execute(),
      ),
    );

    expect(await names(stores[0] as Store)).toEqual(["p0", "p1", "p2", "p3", "p4"]);
    await Promise.all(stores.map((store) => store.close()));
  });

  test("that a newer release wrote is refused", async () => {
    await using store = await openTestStore(backend);
    await sql.raw(`insert into ${store.backend.table("spangate_migrations")} values ('999-next')`).execute(store.db);
    await expect(openAt(store.location)).rejects.toThrow(/newer Spangate.*999-next/);
  });

  test("tells a writer that the row it refers to is gone", async () => {
    await using store = await openTestStore(backend);
    const write = store.db.insertInto("dataset_examples").values({ dataset_id: 404 }).execute();
    await expect(write).rejects.toMatchObject({ code: "conflict", message: expect.stringContaining("deleted") });
  });

  test("keeps all of a transaction or none", async () => {
    await using store = await openTestStore(backend);
    await store.withoutDiskWait((db) => db.insertInto("projects").values({ name: "kept" }).execute());
    const failing = store.db.transaction().execute(async (db) => {
      await db.insertInto("projects").values({ name: "lost" }).execute();
      expect(await names(store)).toEqual(["kept"]);
      await db.insertInto("projects").values({ name: "kept" }).execute();
    });

    await expect(failing).rejects.toThrow(/unique/i);
    expect(await names(store)).toEqual(["kept"]);
  });

  test("waits for the disk unless it is told not to", async () => {
    await using store = await openTestStore(backend);
    const setting = async (db: Store["db"]) => {
      const text = backend === "sqlite" ? "pragma synchronous" : "show synchronous_commit";
      return Object.values((await sql.raw<object>(text).execute(db)).rows[0] ?? {})[0];
    };
    const levels = [await store.withoutDiskWait(setting), await store.db.transaction().execute(setting)];
    expect(levels).toEqual(backend === "sqlite" ? [1, 2] : ["off", "on"]);
  });

  test("has statistics for its planner after a load", async () => {
    await using store = await openTestStore(backend);
    await addSampleSpans(store, "a", 20);
    await store.refreshStatistics();
    const rows =
      backend === "sqlite"
        ? sql`select max(cast(stat as integer)) as n from sqlite_stat1 where tbl = 'spans'`
        : sql`select reltuples as n from pg_class where oid = ${store.backend.table("spans")}::regclass`;
    expect((await rows.execute(store.db)).rows).toEqual([{ n: 20 }]);
  });
});

describe("a SQLite file", () => {
  test("that another process has locked can be read while a write waits its turn", async () => {
    await using store = await openTestStore("sqlite");
    using other = new DatabaseSync(store.location.db);
    other.exec("begin immediate; insert into projects (name) values ('first')");

    const waiting = store.db.insertInto("projects").values({ name: "second" }).execute();
    await new Promise((resolve) => setTimeout(resolve, 20));
    expect(await names(store)).toEqual([]);
    other.exec("commit");
    await waiting;

    expect(await names(store)).toEqual(["first", "second"]);
  });

  test("that is full refuses a write as retryable, and takes it once there is room", async () => {
    await using store = await openTestStore("sqlite");
    const write = () => store.db.transaction().execute((db) => addSampleSpans({ ...store, db }, "a", 200));
    await sql`pragma max_page_count = 1`.execute(store.db);
    await expect(write()).rejects.toMatchObject({ code: "unavailable" });
    expect(await names(store)).toEqual([]);

    await sql`pragma max_page_count = 100000`.execute(store.db);
    await write();
    expect(await names(store)).toEqual(["a"]);
  });

  test("is analysed by itself as it grows", async () => {
    await using store = await openTestStore("sqlite");
    await store.db.transaction().execute((db) => addSampleSpans({ ...store, db }, "a", 200));
    const { rows } = await sql`select distinct tbl from sqlite_stat1 where tbl = 'spans'`.execute(store.db);
    expect(rows).toEqual([{ tbl: "spans" }]);
  });

  test("is closed to other users, and takes an extension", async () => {
    await using store = await openTestStore("sqlite");
    store.loadSqliteExtension(getLoadablePath());
    expect((await sql`select vec_length('[1, 2]') as n`.execute(store.db)).rows).toEqual([{ n: 2 }]);
    expect(statSync(store.location.db).mode & 0o077).toBe(0);
  });

  test("of another application, or of no database at all, is refused and left as it was", async () => {
    await using place = await testLocation("sqlite");
    const { db } = place.location;
    const other = new DatabaseSync(db);
    other.exec("create table invoices (id integer)");
    other.close();
    const before = readFileSync(db);
    await expect(openAt({ db })).rejects.toThrow(/neither Spangate nor Phoenix \(invoices\)/);
    expect(readFileSync(db).equals(before)).toBe(true);

    writeFileSync(db, "name,score\n".repeat(100));
    await expect(openAt({ db })).rejects.toThrow(/Cannot open .*not a database/);
    await expect(openAt({ db: dirname(db) })).rejects.toThrow(/Cannot open/);
    await expect(openAt({ db: "mysql://user:hunter2@db/x" })).rejects.toThrow(/^--db is neither/);
    await expect(openAt({ db, readDb: "postgres://replica" })).rejects.toThrow(/need a postgres/);
  });

  test("is backed up whole while a write is under way, and never over another file", async () => {
    await using store = await openTestStore("sqlite");
    await addSampleSpans(store, "a", 50);
    const file = join(dirname(store.location.db), "backups", "copy.db");

    await store.db.transaction().execute(async (db) => {
      await db.deleteFrom("spans").execute();
      await backupStore(store, file);
    });

    await using copy = await openAt({ db: file });
    expect((await ask(copy, "SELECT count(*) AS n FROM spans")).rows).toEqual([{ n: 50 }]);
    await expect(backupStore(store, file)).rejects.toThrow(/exists already/);
  });
});
