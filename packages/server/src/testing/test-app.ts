import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Log } from "@spangate/core";
import { type TestBackend, testLocation } from "@spangate/store/testing";
import { type App, type AppOptions, openApp } from "../app.ts";
import { type ListenOptions, listen } from "../http/listen.ts";

export type Untyped = ReturnType<typeof JSON.parse>;

export interface TestHome extends AsyncDisposable {
  readonly folder: string;
  readonly options: AppOptions;
  /** The same store and config, for a command line. */
  readonly args: readonly string[];
}

/** An empty store and a config, which any number of apps and commands can share. */
export async function testHome(backend: TestBackend = "sqlite", config: object = {}): Promise<TestHome> {
  const parts = new AsyncDisposableStack();
  const folder = parts.use(mkdtempDisposableSync(join(tmpdir(), "spangate-home-"))).path;
  const { location } = parts.use(await testLocation(backend));
  const file = join(folder, "config.json");
  writeFileSync(file, JSON.stringify(config));
  const flags = { "--db": location.db, "--schema": location.schema, "--state-db": location.stateDb, "--config": file };
  return {
    folder,
    options: { ...location, config: file, env: { SPANGATE_HOME: folder, PATH: process.env.PATH } },
    args: Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : [])),
    [Symbol.asyncDispose]: () => parts.disposeAsync(),
  };
}

export interface TestServer extends AsyncDisposable {
  readonly app: App;
  readonly home: TestHome;
  readonly url: string;
  readonly grpcPort: number | undefined;
  /** Every line that the server logged. */
  readonly logged: readonly string[];
  /** The reply of `POST /api/run`. */
  run(code: string): Promise<Untyped>;
  /** The value of a program that must succeed. */
  value(code: string): Promise<Untyped>;
}

export interface TestServerOptions extends Omit<AppOptions, "config">, Partial<ListenOptions> {
  readonly backend?: TestBackend;
  readonly config?: object;
  /** Another server's, to make this one its replica. */
  readonly home?: TestHome;
}

export async function postJson(url: string, body: unknown, headers: Record<string, string> = {}): Promise<Untyped> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
  return response.json();
}

/** The whole server, in this process, on a free loopback port. */
export async function startTestServer({
  backend,
  config,
  home: shared,
  ...options
}: TestServerOptions = {}): Promise<TestServer> {
  await using parts = new AsyncDisposableStack();
  const home = shared ?? parts.use(await testHome(backend, config));
  const logged: string[] = [];
  const write = (fields: object, message: string): void => {
    const { err } = fields as { err?: Error };
    logged.push(`${message} ${JSON.stringify(fields)} ${err?.stack ?? ""}`);
  };
  const log: Log = { info: write, warn: write, error: write };
  const app = parts.use(
    await openApp({
      ...home.options,
      log,
      lifetime: "serve",
      ...options,
      env: { ...home.options.env, ...options.env },
    }),
  );
  const { url, grpcPort } = parts.use(
    await listen(app, { host: "127.0.0.1", port: 0, grpcPort: 0, mode: "code", ...options }),
  );
  const run = (code: string): Promise<Untyped> => postJson(`${url}/api/run`, { code });
  const started = parts.move();
  return {
    app,
    home,
    url,
    grpcPort,
    logged,
    run,
    async value(code) {
      const reply = await run(code);
      if (!reply.ok) throw new Error(`${JSON.stringify(reply.error)}\n${logged.join("\n")}`);
      return reply.value;
    },
    [Symbol.asyncDispose]: () => started.disposeAsync(),
  };
}
