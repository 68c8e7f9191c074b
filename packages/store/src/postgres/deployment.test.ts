import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { type Store, sql } from "../index.ts";
import { addSampleSpans, ask, endless, openAt, testLocation, writePhoenixLayout } from "../testing/index.ts";
import {
  canStartPostgres,
  findProgram,
  freePort,
  type PostgresServer,
  serverFolder,
  serverUser,
  startPostgres,
} from "../testing/postgres-server.ts";

const patiently = { timeout: 30_000 };
const pgbouncer = findProgram("pgbouncer", "/usr/sbin");
const count = async (store: Store) => (await ask(store, "SELECT count(*) AS n FROM spans")).rows[0]?.n;

describe.skipIf(!canStartPostgres())("PostgreSQL as it is deployed (needs PostgreSQL installed, or micromamba)", () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server[Symbol.asyncDispose]());

  test("an outage is a retryable error, and the store recovers by itself with every commit", async () => {
    await using store = await openAt({ db: server.url, schema: "outage" });
    await addSampleSpans(store, "a", 4);
    const interrupted = ask(store, endless).catch((error) => error.code);
    await count(store);

    await server.stop();
    expect(await interrupted).toBe("unavailable");
    for (const attempt of [() => store.ping(), () => count(store), () => addSampleSpans(store, "b", 2)])
      await expect(attempt()).rejects.toMatchObject({ code: "unavailable" });
    await server.start();

    await store.ping();
    await addSampleSpans(store, "b", 2);
    expect(await count(store)).toBe(6);
  });

  test("agent SQL goes to the read replica, and readiness depends on it", async () => {
    await using replica = await startPostgres({ replicaOf: server });
    await using store = await openAt({ db: server.url, readDb: replica.url, schema: "replicated" });
    await addSampleSpans(store, "a", 4);
    await vi.waitFor(async () => expect(await count(store)).toBe(4), patiently);

    await using standby = await openAt({ db: replica.url, schema: "replicated" });
    await sql`select pg_wal_replay_pause()`.execute(standby.db);
    await addSampleSpans(store, "b", 2);
    expect(await store.db.selectFrom("spans").select("id").execute()).toHaveLength(6);
    expect(await count(store)).toBe(4);
    await sql`select pg_wal_replay_resume()`.execute(standby.db);
    await vi.waitFor(async () => expect(await count(store)).toBe(6), patiently);

    await store.ping();
    await replica.stop();
    await expect(store.ping()).rejects.toMatchObject({ code: "unavailable" });
  });

  test("everything works through a PgBouncer that pools by transaction", async ({ skip }) => {
    skip(!pgbouncer, "pgbouncer is not installed");
    await using cleanup = new AsyncDisposableStack();
    const folder = cleanup.adopt(serverFolder(), (path) => rmSync(path, { recursive: true }));
    const port = await freePort();
    const config = [
      "[databases]",
      `postgres = host=127.0.0.1 port=${server.port} user=postgres`,
      "[pgbouncer]",
      "listen_addr = 127.0.0.1",
      `listen_port = ${port}`,
      "unix_socket_dir =",
      "auth_type = any",
      "pool_mode = transaction",
      "default_pool_size = 2",
      // Wipes the session after every transaction, so that anything that leaned on one would fail.
      "server_reset_query = discard all",
      "server_reset_query_always = 1",
    ];
    writeFileSync(join(folder, "pgbouncer.ini"), config.join("\n"));
    const pooler = spawn(String(pgbouncer), ["pgbouncer.ini"], { ...serverUser, cwd: folder, stdio: "ignore" });
    cleanup.defer(async () => void (pooler.kill("SIGKILL") && (await once(pooler, "exit"))));
    const open = async () =>
      cleanup.use(
        await vi.waitFor(
          () => openAt({ db: `postgres://postgres@127.0.0.1:${port}/postgres?schema=pooled` }),
          patiently,
        ),
      );

    const [first, second] = await Promise.all([open(), open()]);
    await Promise.all([addSampleSpans(first, "a", 4), addSampleSpans(second, "b", 2)]);
    for (const store of [first, second])
      await expect(ask(store, endless, { timeoutMs: 200 })).rejects.toMatchObject({ code: "timeout" });

    expect(await Promise.all(Array.from({ length: 12 }, () => count(first)))).toEqual(Array(12).fill(6));
    expect((await ask(second, "SELECT min(start_time) AS t FROM spans")).rows).toEqual([
      { t: "2026-01-01T00:00:00.000000Z" },
    ]);
    expect(first.location.schema).toBe("pooled");
  });

  test("Phoenix's tables are found in whichever schema holds them, and nothing is made beside them", async () => {
    await using place = await testLocation("sqlite");
    await using ours = await openAt({ db: server.url, schema: "source" });
    await addSampleSpans(ours, "a", 4);
    await writePhoenixLayout(ours, { db: server.url, schema: "observability" });
    const location = { db: server.url.replace("postgres:", "postgresql+asyncpg:"), stateDb: place.location.stateDb };

    await using attached = await openAt(location);
    expect([attached.attached, await count(attached)]).toEqual([true, 4]);
    expect((await sql`select from pg_tables where schemaname = 'public'`.execute(ours.db)).rows).toEqual([]);

    await writePhoenixLayout(ours, { db: server.url, schema: "staging" });
    await expect(openAt(location)).rejects.toThrow(/Several schemas/);
  });

  test("a database that does not exist is not taken for an outage", async () => {
    await expect(openAt({ db: `${server.url}_typo` })).rejects.toMatchObject({ code: "invalid_input" });
  });
});
