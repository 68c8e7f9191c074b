import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { canStartPostgres, type PostgresServer, startPostgres } from "./postgres-server.ts";

/** Offers PostgreSQL to the test workers, and starts it only when the first of them asks for its URL. */
export async function setup(): Promise<(() => Promise<void>) | undefined> {
  if (process.env.TEST_DATABASE_URL) return undefined;
  if (!canStartPostgres()) {
    const reason = "PostgreSQL was not found. Install it or micromamba, or set TEST_DATABASE_URL.";
    if (process.env.CI) throw new Error(reason);
    console.warn(`Skipping the tests on PostgreSQL: ${reason}`);
    return undefined;
  }
  let started: Promise<PostgresServer> | undefined;
  const starter = createServer((_, response) => {
    started ??= startPostgres();
    started.then(
      ({ url }) => response.end(url),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
  await new Promise<void>((resolve) => starter.listen(0, "127.0.0.1", resolve));
  process.env.TEST_DATABASE_STARTER = `http://127.0.0.1:${(starter.address() as AddressInfo).port}`;
  return async () => {
    starter.close();
    await (await started?.catch(() => undefined))?.[Symbol.asyncDispose]();
  };
}
