import type { Environment, Limits, Log } from "@spangate/core";
import { createGateway, type Gateway, type McpServers, type UpstreamStatus } from "@spangate/gateway";
import { type Store, time } from "@spangate/store";
import { version } from "../version.ts";
import { storedCredentials } from "./credentials.ts";

export interface UpstreamsOptions {
  readonly config: McpServers;
  readonly store: Store;
  readonly limits: Limits;
  readonly log: Log;
  readonly env: Environment;
  /** For commands that end soon: a server starts only if it is needed. */
  readonly lazy?: boolean;
}

/** The gateway of the config, with its logins and last errors in the store. Close it before the store. */
export function openUpstreams({ config, store, ...options }: UpstreamsOptions): Gateway {
  const recorded = new Map<string, UpstreamStatus["lastError"]>();
  let writing = Promise.resolve();

  function onStatus({ name, lastError }: UpstreamStatus): void {
    if (!lastError || recorded.get(name) === lastError) return;
    recorded.set(name, lastError);
    const failure = { message: lastError.message, failed_at: time(lastError.at) };
    const write = async (): Promise<void> => {
      await store.withoutDiskWait((transaction) =>
        transaction
          .insertInto("upstream_errors")
          .values({ server: name, ...failure })
          .onConflict((row) => row.column("server").doUpdateSet(failure))
          .execute(),
      );
    };
    writing = writing.then(write).catch((err) => options.log.warn({ err }, "an upstream's error was not recorded"));
  }

  const gateway = createGateway({
    ...options,
    servers: config,
    credentials: storedCredentials(store),
    onStatus,
    version,
  });
  async function close(): Promise<void> {
    await gateway.close();
    await writing;
  }
  return { ...gateway, close, [Symbol.asyncDispose]: close };
}

/** Each server's state in this process, with the last error that any process on the store saw. */
export async function upstreamReport(gateway: Gateway, store: Store): Promise<UpstreamStatus[]> {
  const rows = await store.state.selectFrom("upstream_errors").selectAll().execute();
  return gateway.status().map((status) => {
    const row = rows.find(({ server }) => server === status.name);
    const stored = row && { message: row.message, at: new Date(row.failed_at).toISOString() };
    const ownIsCurrent = status.lastError && (status.state !== "ready" || !stored || status.lastError.at >= stored.at);
    return { ...status, lastError: ownIsCurrent ? status.lastError : stored };
  });
}
