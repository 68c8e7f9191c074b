import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { localCaller, ToolError } from "@spangate/core";
import { encodeOtlp, generateTraces } from "@spangate/traces";
import { expect, test } from "vitest";
import { startTestServer } from "../testing/index.ts";
import { startGrpc } from "./grpc.ts";
import { exportWithSdk, storedSpans } from "./testing/sdk.ts";

const spans = [...generateTraces({ seed: 4, spans: 1500 })].flatMap((trace) => trace.spans);
const traceExport = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

async function authenticate(authorization) {
  if (authorization === "Bearer wrong") throw new ToolError("forbidden", "This key is not known: ü 100%.");
  return authorization === "Bearer viewer" ? { ...localCaller, role: "viewer" } : localCaller;
}

function metadataOf(values) {
  const metadata = new Metadata();
  for (const [key, value] of Object.entries(values)) metadata.set(key, value);
  return metadata;
}

async function openGrpc(limits = {}, channel = {}) {
  const parts = new AsyncDisposableStack();
  const { app } = parts.use(await startTestServer({ config: { limits } }));
  const server = parts.use(await startGrpc({ ...app, host: "127.0.0.1", port: 0, authenticate }));
  const client = parts.adopt(new Client(`127.0.0.1:${server.port}`, credentials.createInsecure(), channel), (open) =>
    open.close(),
  );
  const call = (body, metadata = {}, path = traceExport) =>
    new Promise((resolve) => {
      client.makeUnaryRequest(path, Buffer.from, String, body, metadataOf(metadata), (error, reply) =>
        resolve({ code: error?.code ?? 0, text: error?.details ?? reply }),
      );
    });
  return { app, server, call, [Symbol.asyncDispose]: () => parts.disposeAsync() };
}

const reply = (code, text) => ({ code, text: expect.stringContaining(text) });

test.each(["none", "gzip"])("the official exporter's spans are stored with compression %s", async (compression) => {
  await using grpc = await openGrpc();
  const exporter = new OTLPTraceExporter({
    url: `http://127.0.0.1:${grpc.server.port}`,
    compression,
    metadata: metadataOf({ "x-project-name": "named" }),
  });
  const sent = await exportWithSdk(exporter, "named");
  expect(await storedSpans(grpc.app)).toEqual(sent);
});

test("a batch past gRPC's usual 4 MB is stored, and its bad span reported", async () => {
  await using grpc = await openGrpc();
  const body = encodeOtlp([...spans, { ...spans[0], spanId: "" }], "protobuf");
  expect(body.length).toBeGreaterThan(2 ** 22);
  expect(await grpc.call(body)).toEqual(reply(0, "1 rejected: span id"));
  expect(await storedSpans(grpc.app)).toHaveLength(1500);
});

test("each refusal has its gRPC status, and the connection stays usable", async () => {
  await using grpc = await openGrpc({ otlpBytes: 100_000 });
  const small = encodeOtlp(spans.slice(0, 2), "protobuf");
  expect(await grpc.call(small, { authorization: "Bearer wrong" })).toEqual(reply(16, "not known: ü 100%."));
  expect(await grpc.call(small, { authorization: "Bearer viewer" })).toEqual(reply(7, "viewer"));
  expect(await grpc.call(small.subarray(0, -2))).toEqual(reply(3, "Not an OTLP trace request"));
  expect(await grpc.call(encodeOtlp(spans, "protobuf"))).toEqual(reply(8, "limits.otlpBytes"));
  expect(await grpc.call(small, {}, "/other.Service/Call")).toEqual(reply(12, "only OTLP"));
  expect(await grpc.call(Buffer.alloc(0), {}, "/opentelemetry.proto.collector.logs.v1.LogsService/Export")).toEqual(
    reply(0, "logs are not stored"),
  );
  expect(await storedSpans(grpc.app)).toEqual([]);
  expect(await grpc.call(small)).toEqual({ code: 0, text: "" });
});

test("the limit holds after inflating", async () => {
  await using grpc = await openGrpc({ otlpBytes: 100_000 }, { "grpc.default_compression_algorithm": 2 });
  expect(await grpc.call(Buffer.alloc(1_000_000))).toEqual(reply(8, "limits.otlpBytes"));
});

test("a busy port is reported as such", async () => {
  await using grpc = await openGrpc();
  await expect(
    startGrpc({ ...grpc.app, host: "127.0.0.1", port: grpc.server.port, authenticate }),
  ).rejects.toMatchObject({ code: "EADDRINUSE" });
});
