import { once } from "node:events";
import { defaultLimits, localCaller } from "@spangate/core";
import { backends, openAt, openTestStore, silentLog, startPostgres } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { encodeOtlp, openIngest } from "../index.ts";
import { testSpan } from "../testing/index.ts";

const options = { limits: defaultLimits, log: silentLog };
const request = (spans, more = {}) => ({
  bytes: encodeOtlp(spans, "protobuf"),
  encoding: "protobuf",
  caller: localCaller,
  ...more,
});
const spansIn = (store) => store.db.selectFrom("spans").selectAll().orderBy("trace_id").orderBy("span_id").execute();

describe.each(backends)("ingest on %s", (backend) => {
  test("answers each of many requests with its own counts, after they are stored", async () => {
    await using store = await openTestStore(backend);
    const prices = { "gpt-4o": { cost_per_1k_input: 1, cost_per_1k_output: 2 } };
    await using ingest = openIngest(store, { ...options, prices });
    const call = testSpan(2, { parent: 1, tokens: [1000, 1000] });
    const replies = await Promise.allSettled([
      ingest.otlp(request([call])),
      ingest.otlp(request([], { bytes: Buffer.from("{"), encoding: "json" })),
      ingest.otlp(request([testSpan(1), call, testSpan(0)])),
      ingest.otlp(request([testSpan(1, { trace: 2 })], { project: "named" })),
      ingest.otlp(request([testSpan(3)], { caller: { ...localCaller, role: "viewer" } })),
      ingest.otlp(request([])),
    ]);
    expect(replies.map((reply) => reply.value ?? reply.reason.code)).toEqual([
      { added: 1, repeated: 0, rejected: [] },
      "invalid_input",
      { added: 1, repeated: 1, rejected: [{ reason: expect.stringContaining("span id"), count: 1 }] },
      { added: 1, repeated: 0, rejected: [] },
      "forbidden",
      { added: 0, repeated: 0, rejected: [] },
    ]);
    expect((await spansIn(store)).map((row) => [row.project, row.cost_usd])).toEqual([
      ["app", null],
      ["app", 3],
      ["named", null],
    ]);
    expect(ingest.stats()).toEqual({
      spansAddedTotal: 3,
      spansRepeatedTotal: 1,
      spansRejectedTotal: 1,
      requestsRefusedTotal: 0,
      queuedBytes: 0,
      queuedRequests: 0,
    });
  });

  test("two servers store overlapping batches once", async () => {
    await using store = await openTestStore(backend);
    await using first = openIngest(store, options);
    await using second = openIngest(store, options);
    const spansOf = (trace) =>
      [1, 2, 3].map((id) =>
        testSpan(id, {
          trace,
          parent: id > 1 ? id - 1 : undefined,
          tokens: [10, 1],
          project: `project ${trace % 3}`,
          attributes: { "session.id": `session ${trace % 4}` },
        }),
      );
    const spans = Array.from({ length: 40 }, (_, at) => spansOf(at + 1)).flat();
    const send = async (ingest, ordered) => {
      for (let at = 0; at < 10; at++) await ingest.otlp(request(ordered.filter((_, index) => index % 10 === at)));
    };
    await Promise.all([send(first, spans), send(second, spans.toReversed())]);
    expect(first.stats().spansAddedTotal + second.stats().spansAddedTotal).toBe(120);
    const rows = await spansIn(store);
    expect(rows).toHaveLength(120);
    expect(rows.reduce((sum, row) => sum + row.input_tokens, 0)).toBe(400);
    expect(await store.db.selectFrom("traces").select("id").execute()).toHaveLength(40);
  });

  test("a thread that dies fails its requests as retryable, and the next request starts another", async () => {
    await using store = await openTestStore(backend);
    await using ingest = openIngest(store, options);
    const started = once(process, "worker");
    await ingest.otlp(request([testSpan(1)]));
    const [thread] = await started;
    await store.db.transaction().execute(async (held) => {
      await store.backend.lock(held, "telemetry");
      const lost = expect(ingest.otlp(request([testSpan(2)]))).rejects.toMatchObject({ code: "unavailable" });
      await thread.terminate();
      await lost;
    });
    expect(await ingest.otlp(request([testSpan(1), testSpan(2)]))).toMatchObject({ added: 1, repeated: 1 });
  });
});

test("a full queue refuses by naming its limit, and closing stores what waits", async () => {
  await using store = await openTestStore("sqlite");
  const ingest = openIngest(store, { ...options, limits: { ...defaultLimits, ingestQueueBytes: 30_000 } });
  const large = (id) => request([testSpan(id, { attributes: { text: "x".repeat(10_000) } })]);
  const waiting = [ingest.otlp(large(1)), ingest.otlp(large(2))];
  await expect(ingest.otlp(large(3))).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("limits.ingestQueueBytes"),
  });
  await ingest.close();
  expect(await Promise.all(waiting)).toMatchObject([{ added: 1 }, { added: 1 }]);
  expect(await spansIn(store)).toHaveLength(2);
  await expect(ingest.otlp(large(4))).rejects.toMatchObject({ code: "unavailable" });
});

test("a PostgreSQL crash in the middle loses no acknowledged span, and ingest goes on after it", async ({ skip }) => {
  skip(!backends.includes("postgres"), "PostgreSQL is absent");
  await using server = await startPostgres({ durable: true });
  await using store = await openAt({ db: server.url });
  await using ingest = openIngest(store, options);
  const acknowledged = [];
  const send = async (id) => {
    await ingest.otlp(request([testSpan(id)]));
    acknowledged.push(`span ${id}`);
  };
  await send(1);
  const untilRefused = async () => {
    for (let id = 2; ; id++) await send(id);
  };
  await Promise.all([expect(untilRefused()).rejects.toMatchObject({ code: "unavailable" }), server.stop()]);
  await server.start();
  await send(1_000_000);
  expect((await spansIn(store)).map((row) => row.name)).toEqual(expect.arrayContaining(acknowledged));
});

test("an abort tells the requests that wait to try again, and closes without storing them", async () => {
  await using store = await openTestStore("sqlite");
  const ingest = openIngest(store, options);
  // The transaction holds the write lock, so the request cannot be stored meanwhile.
  await store.db.transaction().execute(async () => {
    const waiting = ingest.otlp(request([testSpan(1)]));
    ingest.abort();
    await expect(waiting).rejects.toMatchObject({ code: "unavailable" });
    await ingest.close();
  });
  await expect(ingest.otlp(request([testSpan(2)]))).rejects.toMatchObject({ code: "unavailable" });
  expect(await spansIn(store)).toEqual([]);
});
