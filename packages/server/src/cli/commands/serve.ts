import { type Command, Option } from "commander";
import type { App } from "../../app.ts";
import type { ListenOptions } from "../../http/listen.ts";
import { stopSignal, untilAborted } from "../lifetime.ts";
import { wholeNumber } from "../options.ts";
import { oneMore } from "../rights-options.ts";
import { addServerOptions, type ServerOptions, serverApp } from "../server-options.ts";

interface ServeOptions extends ServerOptions, ListenOptions {
  readonly tour?: boolean;
}

export function serveCommand(program: Command): void {
  addServerOptions(
    program
      .command("serve")
      .description("serve MCP, OTLP, the API and the pages over HTTP")
      .option("--port <port>", "HTTP port; 0 picks a free one", wholeNumber(65_535), 4318)
      .option("--grpc-port <port>", "OTLP/gRPC port (default: 4317, if it is free)", wholeNumber(65_535))
      .option("--host <address>", "address to listen on; any but loopback turns auth on", "127.0.0.1")
      .option("--auth", "need a key or a sign-in on loopback too")
      .option("--public-url <url>", "where people reach the server, through a proxy; turns auth on")
      .option("--allowed-host <name>", "another name that it answers to; repeat for more; turns auth on", oneMore),
  )
    .addOption(new Option("--tour", "ask the demo a first question through /mcp").implies({ demo: true }))
    .action(async (options: ServeOptions, command: Command) => {
      const stop = stopSignal();
      await using app = await serverApp(command, options, "serve");
      const [{ listen }, { recordAddress }] = await Promise.all([
        import("../../http/listen.ts"),
        import("../../artifacts/address.ts"),
      ]);
      await using listener = await listen(app, options);
      recordAddress(app, app.publicUrl ?? listener.url);
      const grpc = listener.grpcPort ? `, OTLP/gRPC on port ${listener.grpcPort}` : "";
      const beyond =
        new URL(listener.url).hostname === "127.0.0.1" && options.host !== "127.0.0.1"
          ? " and every other address"
          : "";
      console.log(`Spangate is listening on ${listener.url}${beyond} (MCP at /mcp, OTLP at /v1/traces${grpc})`);
      if (listener.authOn) console.log(await authAdvice(app));
      else if (options.tour) await (await import("../tour.ts")).tour(listener.url);
      await untilAborted(stop);
    });
}

async function authAdvice({ store, publicUrl }: App): Promise<string> {
  const { liveKeys, liveUsers } = await import("../../auth/callers.ts");
  const anyone =
    (await liveKeys(store).limit(1).executeTakeFirst()) ?? (await liveUsers(store).limit(1).executeTakeFirst());
  if (anyone) return `Auth is on. People sign in at ${publicUrl}`;
  const { db, stateDb } = store.location;
  const places = Object.entries({ "--db": db, "--state-db": store.attached ? stateDb : undefined });
  // A PostgreSQL URL can hold a password.
  const flags = places
    .flatMap(([flag, place]) => (place ? `${flag} ${place.includes("://") ? "URL" : JSON.stringify(place)}` : []))
    .join(" ");
  return `Auth is on, and this store has no user or key yet. Make one:
  spangate users create --name NAME --role admin ${flags}
  spangate keys create --name NAME --role member ${flags}`;
}
