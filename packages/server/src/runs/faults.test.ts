import { defaultLimits, localCaller, ToolError } from "@spangate/core";
import { sql } from "@spangate/store";
import { openTestStore } from "@spangate/store/testing";
import { expect, test, vi } from "vitest";
import { connectClient, startTestServer } from "../testing/index.ts";
import { createAudit } from "./audit.ts";

test("a run that a shutdown cuts short is told to try again, with its writes", async () => {
  await using server = await startTestServer();
  const reply = server.run('await createDataset({ name: "a" }); await sleep(1e9)');
  await vi.waitUntil(() => server.app.store.db.selectFrom("datasets").select("id").executeTakeFirst(), 30_000);
  await server.app.runs.close(0);
  expect(await reply).toMatchObject({ error: { code: "unavailable" }, writes: [{ tool: "createDataset" }] });
});

test("a large value that cannot be stored is still previewed, and is no failure", async () => {
  await using server = await startTestServer();
  await sql`drop table stored_results`.execute(server.app.store.state);
  await using client = await connectClient("1.x", server.url);
  const { text, isError } = await client.call("run_program", { code: '"x".repeat(20000)' });
  expect(isError).toBeFalsy();
  expect(JSON.parse(text)).toEqual({
    truncated: true,
    bytes: 20_002,
    hint: expect.stringContaining("could not be stored"),
    preview: expect.stringContaining("20000 characters in all"),
  });
});

/** An audit trail on a store that can be taken away. */
function auditThroughOutage(store) {
  const outage = { on: true, attempts: 0 };
  const attempt = (write) => {
    outage.attempts++;
    return outage.on ? Promise.reject(new ToolError("unavailable", "Away.")) : store.withoutDiskWait(write);
  };
  const flaky = { withoutDiskWait: attempt, state: { transaction: () => ({ execute: attempt }) } };
  const audit = createAudit(flaky, defaultLimits, { warn() {} });
  const write = { tool: "a", effect: "write", input: "", outcome: "done", startedAt: 0, durationMs: 0, resultBytes: 0 };
  const record = (id, code, wrote) =>
    audit.record({
      id,
      code,
      startedAt: 0,
      caller: localCaller,
      via: "http",
      outcome: { ok: true, durationMs: 0, calls: wrote ? [write] : [] },
    });
  return { outage, audit, record };
}

test("while the database is away the audit queue is bounded by size, keeps writes first, and drains by itself", async () => {
  await using store = await openTestStore("sqlite");
  const { outage, audit, record } = auditThroughOutage(store);
  await record("wrote", "1", true);
  const code = "x".repeat(defaultLimits.programBytes);
  for (let run = 0; run < 500; run++) await record(`read ${run}`, code, false);
  expect(audit.stats()).toMatchObject({ waitingForAudit: 128, unauditedTotal: 373 });

  outage.on = false;
  const stored = async () => (await store.state.selectFrom("program_runs").select("id").execute()).map(({ id }) => id);
  await vi.waitFor(async () => expect(await stored()).toEqual(expect.arrayContaining(["wrote", "read 499"])), 30_000);
});

test("runs that end together wait for one attempt at the audit trail, not for one each", async () => {
  await using store = await openTestStore("sqlite");
  const { outage, audit, record } = auditThroughOutage(store);
  await Promise.all(Array.from({ length: 50 }, (_, run) => record(`${run}`, "1", true)));
  expect(outage.attempts).toBe(1);
  outage.on = false;
  await audit.flush();
});
