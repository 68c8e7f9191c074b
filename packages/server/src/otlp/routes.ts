import { encodeOtlpReply, encodeOtlpStatus, type OtlpEncoding } from "@spangate/traces";
import { type Context, Hono } from "hono";
import type { App } from "../app.ts";
import type { ServerEnv } from "../http/env.ts";
import { type Failure, failureOf, rpcCodes } from "./failure.ts";
import { compressionOf, createReceiver, signals } from "./receiver.ts";

const mediaTypes = { protobuf: "application/x-protobuf", json: "application/json" } as const;

/** OTLP over HTTP. */
export function otlpRoutes({ ingest, limits, log }: Pick<App, "ingest" | "limits" | "log">): Hono<ServerEnv> {
  const receive = createReceiver(ingest, limits);
  const routes = new Hono<ServerEnv>();
  for (const signal of signals) {
    routes.all(`/v1/${signal}`, async (c) => {
      const encoding = encodingOf(c);
      const compression = compressionOf(c.req.header("content-encoding"));
      if (c.req.method !== "POST") return unsupported(c, 405, "Send OTLP with POST.");
      if (!encoding) return unsupported(c, 415, `Content-Type must be ${mediaTypes.protobuf} or ${mediaTypes.json}.`);
      if (!compression) return unsupported(c, 415, "Content-Encoding must be gzip, deflate or zstd, or be left out.");
      try {
        const partial = await receive({
          signal,
          encoding,
          compression,
          // Cancelling the body would close the connection before the sender has read why.
          body: c.req.raw.body?.values({ preventCancel: true }) ?? [],
          length: Number(c.req.header("content-length") ?? 0),
          projectHeader: c.req.header("x-project-name"),
          caller: c.get("caller"),
        });
        return c.body(encodeOtlpReply(partial, encoding), 200, { "content-type": mediaTypes[encoding] });
      } catch (error) {
        return otlpFailure(c, failureOf(error, log));
      }
    });
  }
  return routes;
}

/** A failure in the request's own encoding, as OTLP asks. */
export function otlpFailure(c: Context, { httpStatus, rpcCode, message }: Failure): Response {
  const encoding = encodingOf(c) ?? "json";
  if (httpStatus === 503) c.header("retry-after", "1");
  if (httpStatus === 405) c.header("allow", "POST");
  return c.body(encodeOtlpStatus(rpcCode, message, encoding), httpStatus, { "content-type": mediaTypes[encoding] });
}

function unsupported(c: Context, httpStatus: 405 | 415, message: string): Response {
  return otlpFailure(c, { httpStatus, rpcCode: rpcCodes.unimplemented, message });
}

function encodingOf(c: Context): OtlpEncoding | undefined {
  const type = c.req.header("content-type")?.split(";")[0]?.trim().toLowerCase();
  if (type === mediaTypes.json) return "json";
  return type === mediaTypes.protobuf || type === "application/protobuf" ? "protobuf" : undefined;
}
