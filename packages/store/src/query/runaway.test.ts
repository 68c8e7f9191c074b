import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test, vi } from "vitest";
import { type Store, sql } from "../index.ts";
import { askPastGuard } from "../testing/agent-sql.ts";
import { ask, backends, endless, openTestStore } from "../testing/index.ts";

const numbers = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r)";
const patiently = { timeout: 30_000 };

const expectWorking = async (store: Store) => expect((await ask(store, "SELECT 1 AS x")).rows).toEqual([{ x: 1 }]);

function processes() {
  return execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,time=,args="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state, , ...args]) => !state?.startsWith("Z") && args.join(" ").includes("query.worker.js"))
    .map(([pid, parent, , time = ""]) => ({ pid: Number(pid), parent: Number(parent), worked: /[1-9]/.test(time) }));
}

describe.each(backends)("a runaway statement on %s", (backend) => {
  test("ends at its deadline, with the limit named", async () => {
    await using store = await openTestStore(backend, { statementTimeoutMs: 2500 });
    await expect(ask(store, endless)).rejects.toMatchObject({
      code: "timeout",
      message: expect.stringContaining("limits.statementTimeoutMs"),
    });
    await expectWorking(store);
    expect(store.stats()).toMatchObject({ running: 0, queued: 0, completedTotal: 1, failedTotal: 1 });
  });

  test("ends at the caps on rows and bytes, unless the caller cut it", async () => {
    await using store = await openTestStore(backend, { statementRows: 100, statementResultBytes: 10_000 });
    await expect(ask(store, `${numbers} SELECT n FROM r`)).rejects.toThrow("limits.statementRows");
    await expect(ask(store, `${numbers} SELECT n FROM r`, { rowLimit: 101 })).rejects.toThrow("limits.statementRows");
    const wide = (text: string) => ask(store, `${numbers} SELECT '${text}' AS x FROM r LIMIT 50`);
    await expect(wide("x".repeat(500))).rejects.toThrow("limits.statementResultBytes");
    await expect(wide("語".repeat(100))).rejects.toThrow("limits.statementResultBytes");
    expect(await ask(store, `${numbers} SELECT n FROM r LIMIT 100`)).toMatchObject({ row_count: 100 });
    expect(await ask(store, `${numbers} SELECT n FROM r`, { rowLimit: 100 })).toMatchObject({
      row_count: 100,
      row_count_is_partial: true,
    });
  });

  test("holds up no other statement, and stops in the database when it is cancelled", async () => {
    await using store = await openTestStore(backend);
    const controller = new AbortController();
    const marked = endless.replace("SELECT 1", "SELECT 424242");
    const slow = [1, 2].map(() => ask(store, marked, { signal: controller.signal }).catch((error) => error.code));
    await vi.waitFor(() => expect(store.stats().running).toBe(2), patiently);

    await expectWorking(store);
    expect(store.stats().running).toBe(2);
    controller.abort();

    expect(await Promise.all(slow)).toEqual(["cancelled", "cancelled"]);
    const active = sql`select from pg_stat_activity where state = 'active' and query like '%42' || '4242%'`;
    await vi.waitFor(async () => {
      if (backend === "postgres") expect((await active.execute(store.db)).rows).toEqual([]);
      else expect(processes().filter(({ parent }) => parent === process.pid)).toHaveLength(store.stats().workers);
    }, patiently);
  });

  test("ends when the store is closed", async () => {
    const store = await openTestStore(backend);
    const slow = ask(store, endless).catch((error) => error.code);
    await vi.waitFor(() => expect(store.stats().running).toBe(1), patiently);
    await store.close();
    expect(await slow).toBe("unavailable");
    expect(processes().filter(({ parent }) => parent === process.pid)).toEqual([]);
  });
});

test.runIf(backends.includes("postgres"))("one huge value on PostgreSQL is refused before it has arrived", async () => {
  await using store = await openTestStore("postgres", { statementResultBytes: 10_000 });
  await expect(askPastGuard(store, "SELECT repeat('x', 40000000)")).rejects.toThrow("limits.statementResultBytes");
  await expectWorking(store);
});

test.each([
  `${numbers} SELECT n FROM r ORDER BY '${"x".repeat(2000)}' || n`,
  "WITH RECURSIVE r(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM r) SELECT max(length(s)) FROM r",
])("a SQLite statement that eats memory ends with the limit named (%#)", async (statement) => {
  await using store = await openTestStore("sqlite", { statementMemoryMb: 160 });
  await expect(ask(store, statement)).rejects.toThrow("limits.statementMemoryMb");
  await expectWorking(store);
});

test("a statement whose worker is killed may be tried again", async () => {
  await using store = await openTestStore("sqlite");
  const slow = ask(store, endless).catch((error) => error.code);
  const worker = await vi.waitUntil(() => processes().find(({ parent }) => parent === process.pid), patiently);
  process.kill(worker.pid, "SIGKILL");
  expect(await slow).toBe("unavailable");
  await expectWorking(store);
});

test("a worker in the middle of a statement does not outlive a parent that is killed", async () => {
  await using store = await openTestStore("sqlite");
  const program = `
    import { ask, endless, openAt } from ${JSON.stringify(new URL("../testing/index.ts", import.meta.url))};
    await ask(await openAt(${JSON.stringify(store.location)}), endless);`;
  const parent = spawn(process.execPath, ["--input-type=module", "-e", program], { stdio: "inherit" });
  const worker = await vi
    .waitUntil(() => processes().find((found) => found.parent === parent.pid && found.worked), {
      ...patiently,
      interval: 200,
    })
    .finally(() => parent.kill("SIGKILL"));
  await once(parent, "exit");

  await vi.waitFor(() => expect(processes().map(({ pid }) => pid)).not.toContain(worker.pid), patiently);
});
