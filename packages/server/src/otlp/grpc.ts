import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerHttp2Session, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { type Caller, type Limits, type Log, ToolError } from "@spangate/core";
import { encodeOtlpReply, type Ingest, type OtlpSignal } from "@spangate/traces";
import { failureOf, rpcCodes } from "./failure.ts";
import { grpcFrame, readGrpcFrame } from "./grpc-frame.ts";
import { compressionOf, compressions, createReceiver, type Receive } from "./receiver.ts";

// A unary gRPC call is one HTTP/2 request with five bytes before the message, so Node's own server does. Every
// `serve` opens this port, and a gRPC library would cost each of them its start-up time and memory.

export interface GrpcOptions {
  readonly host: string;
  readonly port: number;
  readonly ingest: Pick<Ingest, "otlp">;
  /** Resolves to the caller, or throws a `ToolError`. */
  authenticate(authorization: string | undefined): Promise<Caller>;
  readonly limits: Limits;
  readonly log: Log;
}

export interface GrpcServer extends AsyncDisposable {
  readonly port: number;
  /** Stops listening, and lets calls in flight finish. */
  close(): Promise<void>;
}

const services: ReadonlyMap<string | undefined, OtlpSignal> = new Map([
  ["/opentelemetry.proto.collector.trace.v1.TraceService/Export", "traces"],
  ["/opentelemetry.proto.collector.logs.v1.LogsService/Export", "logs"],
  ["/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", "metrics"],
]);

const replyHeaders = {
  ":status": 200,
  "content-type": "application/grpc",
  "grpc-accept-encoding": compressions.join(","),
};
const silentCallMs = 60_000;
const closeGraceMs = 5000;
/** HTTP/2's own 64 KB would let a distant sender move only that much in each round trip. */
const flowWindowBytes = 4 * 1024 * 1024;

/** OTLP over gRPC. Rejects with Node's own error, such as `EADDRINUSE`, when it cannot listen. */
export async function startGrpc(options: GrpcOptions): Promise<GrpcServer> {
  const receive = createReceiver(options.ingest, options.limits);
  const sessions = new Set<ServerHttp2Session>();
  const sockets = new Set<Socket>();
  const server = createServer({
    maxSessionMemory: 64,
    settings: { maxConcurrentStreams: 100, initialWindowSize: flowWindowBytes },
  });
  server.on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  server.on("session", (session) => {
    sessions.add(session.once("close", () => sessions.delete(session)));
    session.setLocalWindowSize(flowWindowBytes);
  });
  server.on("stream", (stream: ServerHttp2Stream, headers) => {
    // A sender that resets its call has nobody left to tell.
    stream.on("error", () => {});
    stream.setTimeout(silentCallMs, () => stream.destroy());
    answer(stream, headers, receive, options).catch((error: unknown) => {
      const { rpcCode, message } = failureOf(error, options.log);
      refuse(stream, rpcCode, message);
    });
  });
  await once(server.listen(options.port, options.host), "listening");

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const session of sessions) session.close();
    const deadline = setTimeout(() => {
      for (const socket of sockets) socket.destroy();
    }, closeGraceMs);
    await closed;
    clearTimeout(deadline);
  }
  return { port: (server.address() as AddressInfo).port, close, [Symbol.asyncDispose]: close };
}

async function answer(
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  receive: Receive,
  { authenticate }: GrpcOptions,
): Promise<void> {
  if (headers[":method"] !== "POST" || !/^application\/grpc(\+proto)?(;|$)/.test(headers["content-type"] ?? "")) {
    return stream.respond({ ":status": 415 }, { endStream: true });
  }
  const signal = services.get(headers[":path"]);
  if (!signal) return refuse(stream, rpcCodes.unimplemented, "This port serves only OTLP's Export calls.");
  const compression = compressionOf(headers["grpc-encoding"]?.toString());
  if (!compression)
    return refuse(stream, rpcCodes.unimplemented, "Compress with gzip, deflate or zstd, or not at all.");
  let caller: Caller;
  try {
    caller = await authenticate(headers.authorization);
  } catch (error) {
    if (!(error instanceof ToolError) || error.code === "unavailable") throw error;
    return refuse(stream, rpcCodes.unauthenticated, error.message);
  }
  const { compressed, length, body } = await readGrpcFrame(stream.iterator({ destroyOnReturn: false }));
  const partial = await receive({
    signal,
    encoding: "protobuf",
    compression: compressed ? compression : "identity",
    body,
    length,
    projectHeader: headers["x-project-name"]?.toString(),
    caller,
  });
  if (stream.destroyed || stream.closed) return;
  stream.respond(replyHeaders, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": rpcCodes.ok }));
  stream.end(grpcFrame(encodeOtlpReply(partial, "protobuf")));
}

function refuse(stream: ServerHttp2Stream, code: number, message: string): void {
  if (stream.destroyed || stream.closed || stream.headersSent) return;
  const text = encodeURI(message.slice(0, 1000).toWellFormed()).replaceAll("%20", " ");
  stream.respond({ ...replyHeaders, "grpc-status": code, "grpc-message": text }, { endStream: true });
  // Tells a sender that is still uploading to stop, once the refusal has gone out. Closing now would drop it.
  setImmediate(() => stream.close());
}
