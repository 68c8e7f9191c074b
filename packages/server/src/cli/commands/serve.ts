import { type Command, Option } from "commander";
import { stopSignal, untilAborted } from "../lifetime.ts";
import { wholeNumber } from "../options.ts";
import { addServerOptions, type ServerOptions, serverApp } from "../server-options.ts";

interface ServeOptions extends ServerOptions {
  readonly port: number;
  readonly grpcPort?: number;
  readonly host: string;
  readonly tour?: boolean;
}

export function serveCommand(program: Command): void {
  addServerOptions(
    program
      .command("serve")
      .description("serve MCP, OTLP, the API and the pages over HTTP")
      .option("--port <port>", "HTTP port; 0 picks a free one", wholeNumber(65_535), 4318)
      .option("--grpc-port <port>", "OTLP/gRPC port (default: 4317, if it is free)", wholeNumber(65_535))
      .option("--host <address>", "address to listen on", "127.0.0.1"),
  )
    .addOption(new Option("--tour", "ask the demo a first question through /mcp").implies({ demo: true }))
    .action(async (options: ServeOptions, command: Command) => {
      const stop = stopSignal();
      await using app = await serverApp(command, options, "serve");
      const { listen } = await import("../../http/listen.ts");
      await using listener = await listen(app, options);
      const grpc = listener.grpcPort ? `, OTLP/gRPC on port ${listener.grpcPort}` : "";
      console.log(`Spangate is listening on ${listener.url} (MCP at /mcp, OTLP at /v1/traces${grpc})`);
      if (options.tour) await (await import("../tour.ts")).tour(listener.url);
      await untilAborted(stop);
    });
}
