import { localCaller } from "@spangate/core";
import { backends, openTestStore, silentLog } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { createSpanWriter, retentionSchema, startRetention } from "./index.ts";
import { testSpan } from "./testing/index.ts";

const daysAgo = (days) => BigInt(Date.now() - days * 86_400_000) * 1_000_000n;
const aged = (trace, project, started, ended = started) =>
  testSpan(1, { trace, project, startNs: daysAgo(started), endNs: daysAgo(ended) });
const tracesIn = async (store) =>
  (await store.db.selectFrom("traces").select("trace_id").orderBy("id").execute()).map((row) =>
    Number.parseInt(row.trace_id, 16),
  );

describe.each(backends)("retention on %s", (backend) => {
  test("deletes by each project's age, on two replicas, beside ingest", async () => {
    await using store = await openTestStore(backend);
    const writer = createSpanWriter(store);
    const expired = Array.from({ length: 250 }, (_, at) => aged(100 + at, "app", 31));
    const kept = [aged(1, "app", 29), aged(2, "app", 40, 2), aged(3, "audit", 400), aged(4, "brief", 0.5)];
    await writer.write([...kept, aged(9, "brief", 2), ...expired], { caller: localCaller });
    const config = retentionSchema.parse({ days: 30, projects: { audit: null, brief: 1 } });
    const errors = [];
    const log = { ...silentLog, error: (fields) => errors.push(fields) };
    const stops = [startRetention(store, config, log), startRetention(store, config, log)];
    await writer.write([aged(5, "app", 0)], { caller: localCaller });
    await expect.poll(() => tracesIn(store), { timeout: 30_000 }).toEqual([1, 2, 3, 4, 5]);
    await Promise.all(stops.map((stop) => stop()));
    expect(errors).toEqual([]);
  });

  test("leaves alone a project that has no age set", async () => {
    await using store = await openTestStore(backend);
    await createSpanWriter(store).write([aged(1, "app", 4000), aged(2, "brief", 2)], { caller: localCaller });
    const stop = startRetention(store, retentionSchema.parse({ projects: { brief: 1 } }), silentLog);
    await expect.poll(() => tracesIn(store), { timeout: 30_000 }).toEqual([1]);
    await stop();
  });
});
