import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startPostgres } from "@spangate/store/testing";
import { eventually, identify, isRunning, killAlone, signal } from "./processes.ts";

export const backends = ["sqlite", "postgres"] as const;
export type Backend = (typeof backends)[number];

export interface Database extends AsyncDisposable {
  /** Arguments that name an empty store. */
  newStore(): string[];
  /** Only a database with processes of its own has these. */
  readonly server?: {
    /** `kill -9` of all its processes. */
    kill(): Promise<void>;
    /** Starts it unless it is running. */
    revive(): Promise<void>;
  };
}

export async function openDatabase(backend: Backend, under = tmpdir()): Promise<Database> {
  let stores = 0;
  if (backend === "sqlite") {
    const folder = mkdtempDisposableSync(join(under, "spangate-soak-"));
    return {
      newStore: () => ["--db", join(folder.path, `${++stores}.db`)],
      [Symbol.asyncDispose]: async () => folder.remove(),
    };
  }
  const postgres = await startPostgres({ durable: true, under });
  let postmaster = identify(postgres.pid() as number);
  return {
    newStore: () => ["--db", postgres.url, "--schema", `soak_${++stores}`],
    server: {
      async kill() {
        const all = [postmaster, ...killAlone(postmaster)];
        for (const each of all) signal(each, "SIGKILL");
        await eventually(() => !all.some(isRunning));
      },
      async revive() {
        if (isRunning(postmaster)) return;
        // It refuses to start until the system has cleared away the processes that were killed.
        const started = await eventually(
          () =>
            postgres.start().then(
              () => true,
              () => false,
            ),
          60_000,
        );
        if (!started) throw new Error("PostgreSQL did not start again.");
        postmaster = identify(postgres.pid() as number);
      },
    },
    [Symbol.asyncDispose]: async () => postgres[Symbol.asyncDispose](),
  };
}
