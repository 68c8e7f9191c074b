import { once } from "node:events";
import { createServer } from "node:net";
import { deflateSync, gzipSync } from "node:zlib";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { backends } from "@spangate/store/testing";
import { encodeOtlp, generateTraces } from "@spangate/traces";
import { describe, expect, test } from "vitest";
import { startTestServer } from "../testing/index.ts";
import { exportWithSdk, storedSpans } from "./testing/sdk.ts";

const spans = [...generateTraces({ seed: 3, spans: 10 })].flatMap((trace) => trace.spans);
const mediaTypes = { json: "application/json", protobuf: "application/x-protobuf" };

describe.each(backends)("the official exporters on %s", (backend) => {
  test("spans sent as JSON or protobuf, plain or gzip, are stored alike", async () => {
    await using server = await startTestServer({ backend });
    for (const Exporter of [JsonExporter, ProtobufExporter]) {
      for (const compression of ["none", "gzip"]) {
        const sent = await exportWithSdk(new Exporter({ url: `${server.url}/v1/traces`, compression }));
        expect(await storedSpans(server.app, sent[0].trace_id)).toEqual(sent);
      }
    }
  });
});

test("an exporter with no set-up reaches a server on the default port", async ({ skip }) => {
  const probe = createServer();
  const free = await once(probe.listen(4318, "127.0.0.1"), "listening").then(
    () => once(probe.close(), "close"),
    () => false,
  );
  skip(!free && !process.env.CI, "port 4318 is taken");
  await using server = await startTestServer({ port: 4318 });
  const sent = await exportWithSdk(new ProtobufExporter());
  expect(await storedSpans(server.app, sent[0].trace_id)).toEqual(sent);
});

describe.each(["json", "protobuf"] as const)("OTLP/HTTP in %s", (encoding) => {
  const post = (server, body, headers = {}, signal = "traces") =>
    fetch(`${server.url}/v1/${signal}`, {
      method: "POST",
      body,
      duplex: "half",
      headers: { "content-type": `${mediaTypes[encoding]}; charset=utf-8`, ...headers },
    });
  const replyOf = async (response) => ({
    status: response.status,
    type: response.headers.get("content-type"),
    text: await response.text(),
  });
  const reply = (status, text) => ({ status, type: mediaTypes[encoding], text: expect.stringContaining(text) });

  test("an empty request and other signals are answered in the request's encoding", async () => {
    await using server = await startTestServer();
    const empty = encodeOtlp([], encoding);
    expect(await replyOf(await post(server, empty))).toEqual({
      ...reply(200, ""),
      text: encoding === "json" ? "{}" : "",
    });
    for (const signal of ["logs", "metrics"])
      expect(await replyOf(await post(server, empty, {}, signal))).toEqual(reply(200, `${signal} are not stored`));
  });

  test("logs and metrics are answered with how many were not stored", async () => {
    await using server = await startTestServer();
    const field = (number, ...parts) =>
      Buffer.from([(number << 3) | 2, Buffer.concat(parts).length, ...Buffer.concat(parts)]);
    const metrics = [{ name: "a", sum: { dataPoints: [{}, {}] } }, { histogram: { data_points: [{}] } }];
    const requests = {
      logs: {
        json: JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords: [{}, {}] }, { logRecords: [{}] }] }] }),
        protobuf: field(1, field(2, field(1), field(2), field(2)), field(2, field(2))),
      },
      metrics: {
        json: JSON.stringify({ resourceMetrics: [{ scopeMetrics: [{ metrics }] }] }),
        protobuf: field(1, field(2, field(2, field(1), field(7, field(1), field(1))), field(2, field(9, field(1))))),
      },
    };
    for (const [signal, key] of Object.entries({ logs: "rejectedLogRecords", metrics: "rejectedDataPoints" })) {
      const body = requests[signal][encoding];
      const three = encoding === "json" ? `"${key}":"3"` : "\x08\x03\x12";
      expect(await replyOf(await post(server, body, {}, signal))).toEqual(reply(200, three));
      expect((await post(server, body.slice(0, -1), {}, signal)).status).toBe(400);
    }
  });

  test("a bad span is a partial success, and the rest go once to the header's project", async () => {
    await using server = await startTestServer();
    const body = encodeOtlp([...spans, { ...spans[0], traceId: "ab" }], encoding);
    const headers = { "x-project-name": Buffer.from("café").toString("latin1") };
    const message = "1 rejected: trace id is not 16 bytes, or is zero";
    const expected =
      encoding === "json"
        ? JSON.stringify({ partialSuccess: { rejectedSpans: "1", errorMessage: message } })
        : `\x0a\x34\x08\x01\x12\x30${message}`;
    expect(await replyOf(await post(server, body, headers))).toEqual(reply(200, expected));
    expect((await post(server, deflateSync(body), { ...headers, "content-encoding": "deflate" })).status).toBe(200);
    expect((await storedSpans(server.app)).map((span) => span.project)).toEqual(Array(10).fill("café"));
  });

  test("a corrupt or oversized body is refused with its reason", async () => {
    await using server = await startTestServer({ config: { limits: { otlpBytes: 200_000 } } });
    const body = encodeOtlp(spans, encoding);
    const gzip = { "content-encoding": "gzip" };
    const large = Buffer.alloc(300_000, " ");
    expect(await replyOf(await post(server, body.subarray(0, -3)))).toEqual(reply(400, "Not an OTLP trace request"));
    expect(await replyOf(await post(server, gzipSync(body).subarray(0, -3), gzip))).toEqual(
      reply(400, "not valid gzip"),
    );
    expect(await replyOf(await post(server, body, { "content-encoding": "br" }))).toEqual(
      reply(415, "Content-Encoding"),
    );
    for (const [content, headers] of [[gzipSync(large), gzip], [large], [ReadableStream.from([large])]]) {
      expect(await replyOf(await post(server, content, headers))).toEqual(reply(413, "limits.otlpBytes"));
    }
    expect(await storedSpans(server.app)).toEqual([]);
  });

  test("a full queue asks for a retry, which then succeeds", async () => {
    await using server = await startTestServer({ config: { limits: { ingestQueueBytes: 1000 } } });
    const body = encodeOtlp(spans, encoding);
    const refused = (await Promise.all([1, 2, 3, 4].map(() => post(server, body)))).filter(({ ok }) => !ok);
    expect(new Set(refused.map(({ status, headers }) => `${status} ${headers.get("retry-after")}`))).toEqual(
      new Set(["503 1"]),
    );
    expect((await post(server, body)).status).toBe(200);
  });
});

test("another method or media type is refused with the right ones", async () => {
  await using server = await startTestServer();
  const got = await fetch(`${server.url}/v1/traces`);
  expect([got.status, got.headers.get("allow")]).toEqual([405, "POST"]);
  const posted = await fetch(`${server.url}/v1/traces`, { method: "POST", body: "{}" });
  expect([posted.status, await posted.json()]).toEqual([
    415,
    { code: 12, message: expect.stringContaining("application/x-protobuf") },
  ]);
});
