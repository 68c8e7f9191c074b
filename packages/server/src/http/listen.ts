import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, ToolError } from "@spangate/core";
import type { App } from "../app.ts";
import { authenticateGrpc } from "../auth/authenticate.ts";
import { surfaces } from "../mcp/surfaces.ts";
import { type GrpcServer, startGrpc } from "../otlp/grpc.ts";
import { createRoutes } from "./routes.ts";
import { describeSite, type Site, type SiteOptions } from "./site.ts";
import { discardRefusedBodies, dropStalledClients, STALL_MS } from "./stalls.ts";

export interface ListenOptions extends SiteOptions {
  readonly port: number;
  /** Without one, the usual port is used if it is free. */
  readonly grpcPort?: number;
  readonly mode: "code" | "direct";
}

export interface Listener extends AsyncDisposable {
  /** Where the server is reached from this machine. */
  readonly url: string;
  readonly authOn: boolean;
  readonly grpcPort: number | undefined;
}

/** How long requests in flight get to finish when the server stops. */
const GRACE_MS = 5000;

export async function listen(app: App, options: ListenOptions): Promise<Listener> {
  const { host, port, grpcPort, mode } = options;
  const site = describeSite(options);
  const routes = createRoutes(app, surfaces[mode](app), site);
  // Its own clean-up cuts a refused upload off after half a second, and the sender then sees a reset in place of why.
  const handle = getRequestListener(routes.fetch, { autoCleanupIncoming: false });
  // Idle connections outlast a load balancer's, so that it never sends a request down one that is closing.
  const server = createServer({ keepAliveTimeout: 75_000 }, handle);
  discardRefusedBodies(server);
  dropStalledClients(server, STALL_MS);
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw cannotListen(host, port, "--port", error);
  });
  const grpc = await listenForGrpc(app, site, host, grpcPort).catch((error: unknown) => {
    server.close();
    throw error;
  });
  const bound = server.address() as AddressInfo;
  const name = ["0.0.0.0", "::"].includes(bound.address) ? "127.0.0.1" : host;
  const url = `http://${name.includes(":") ? `[${name}]` : name}:${bound.port}`;
  app.publicUrl = site.publicOrigin ?? url;
  return {
    url,
    authOn: site.authOn,
    grpcPort: grpc?.port,
    async [Symbol.asyncDispose]() {
      const closed = once(server.close(), "close");
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const turnAway = setTimeout(app.ingest.abort, GRACE_MS);
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS + 2000);
      await Promise.all([app.runs.close(GRACE_MS), grpc?.close(), closed]);
      clearInterval(sweep);
      clearTimeout(turnAway);
      clearTimeout(deadline);
    },
  };
}

const USUAL_GRPC_PORT = 4317;

async function listenForGrpc(
  app: App,
  site: Site,
  host: string,
  asked: number | undefined,
): Promise<GrpcServer | undefined> {
  const { ingest, limits, log } = app;
  const port = asked ?? USUAL_GRPC_PORT;
  try {
    return await startGrpc({
      host,
      port,
      ingest,
      authenticate: (header) => authenticateGrpc(app, site, header),
      limits,
      log,
    });
  } catch (error) {
    const failure = cannotListen(host, port, "--grpc-port", error as NodeJS.ErrnoException);
    if (asked !== undefined) throw failure;
    log.warn({}, `OTLP over gRPC is off. ${failure.message} ${failure.hint}`);
    return undefined;
  }
}

function cannotListen(host: string, port: number, option: string, error: NodeJS.ErrnoException): ToolError {
  const cause = error.code === "EADDRINUSE" ? "it is in use" : messageOf(error);
  return new ToolError(
    "unavailable",
    `Cannot listen on ${host} port ${port}: ${cause}.`,
    `Choose another with ${option}.`,
  );
}
