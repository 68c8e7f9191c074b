import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { createMock, type Mock, messageSchema, type Wire } from "./mock.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

export interface Listener extends AsyncDisposable {
  readonly origin: string;
}

export async function listen(handler: Handler): Promise<Listener> {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
    },
  };
}

export interface HttpMock extends Mock, AsyncDisposable {
  readonly url: string;
  /** Forgets every session, as a restart does. */
  restart(): void;
}

export interface HttpMockOptions {
  readonly transport?: "http" | "sse";
  readonly tools?: readonly unknown[];
  /** Sees each request first, and returns true if it has answered. */
  readonly gate?: (...exchange: Parameters<Handler>) => Promise<boolean> | boolean;
}

function eventStream(response: ServerResponse, headers: Record<string, string> = {}): Wire {
  response.writeHead(200, { "content-type": "text/event-stream", ...headers }).flushHeaders();
  return {
    send: (message) => response.write(`data: ${JSON.stringify(message)}\n\n`),
    drop: () => setImmediate(() => response.destroy()),
  };
}

export async function startHttpMock({ transport = "http", tools, gate }: HttpMockOptions = {}): Promise<HttpMock> {
  const mock = createMock(tools);
  const sessions = new Map<string, Wire | undefined>();

  const streamable: Handler = async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = messageSchema.parse(await json(request));
    const session = message.method === "initialize" ? randomUUID() : String(request.headers["mcp-session-id"] ?? "");
    if (message.method === "initialize") sessions.set(session, undefined);
    if (!sessions.has(session)) return response.writeHead(session ? 404 : 400).end("No such session");
    if (message.id === undefined) {
      response.writeHead(202).end();
      return mock.handle(message, { send() {}, drop() {} });
    }
    const { send, drop } = eventStream(response, { "mcp-session-id": session });
    return mock.handle(message, {
      drop,
      send(reply) {
        send(reply);
        if ("id" in reply) response.end();
      },
    });
  };

  const sse: Handler = async (request, response) => {
    if (request.method === "GET") {
      const endpoint = `/messages?session=${randomUUID()}`;
      sessions.set(endpoint, eventStream(response));
      return response.write(`event: endpoint\ndata: ${endpoint}\n\n`);
    }
    const wire = sessions.get(request.url ?? "");
    if (!wire) return response.writeHead(404).end();
    const message = messageSchema.parse(await json(request));
    response.writeHead(202).end();
    return mock.handle(message, wire);
  };

  const listener = await listen(async (request, response) => {
    if (!(await gate?.(request, response))) await (transport === "sse" ? sse : streamable)(request, response);
  });
  return { ...mock, ...listener, url: `${listener.origin}/mcp`, restart: () => sessions.clear() };
}
