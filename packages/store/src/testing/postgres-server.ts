import { execFile, spawnSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  chownSync,
  existsSync,
  globSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

const run = promisify(execFile);

/** PostgreSQL and PgBouncer refuse to run as root. */
export const serverUser = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

const condaPrefix = join(tmpdir(), `spangate-postgresql-${process.getuid?.() ?? 0}`);

export function findProgram(name: string, ...folders: string[]): string | undefined {
  return [...folders, ...(process.env.PATH ?? "").split(delimiter)]
    .map((folder) => join(folder, name))
    .find(existsSync);
}

function installedPrograms(): string | undefined {
  const initdb = findProgram("initdb", ...globSync("/usr/lib/postgresql/*/bin").sort().reverse(), `${condaPrefix}/bin`);
  return initdb && dirname(realpathSync(initdb));
}

export function canStartPostgres(): boolean {
  return (installedPrograms() ?? findProgram("micromamba")) !== undefined;
}

const hasPgvector = (bin: string): boolean =>
  existsSync(
    join(
      spawnSync(join(bin, "pg_config"), ["--sharedir"], { encoding: "utf8" }).stdout?.trim() ?? "",
      "extension/vector.control",
    ),
  );

export function canStartPgvector(): boolean {
  const installed = installedPrograms();
  return findProgram("micromamba") !== undefined || (installed !== undefined && hasPgvector(installed));
}

async function programs(pgvector: boolean): Promise<string> {
  const installed = [installedPrograms(), `${condaPrefix}/bin`].find(
    (bin) => bin && existsSync(bin) && (!pgvector || hasPgvector(bin)),
  );
  if (installed) return installed;
  // Copied and not linked, since the package cache may be closed to the user that the server runs as.
  await run("micromamba", [
    "create",
    "-y",
    "--always-copy",
    "-p",
    condaPrefix,
    "-c",
    "conda-forge",
    "postgresql",
    "pgvector",
  ]);
  return join(condaPrefix, "bin");
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export function serverFolder(parent = tmpdir()): string {
  const folder = mkdtempSync(join(parent, "spangate-pg-"));
  if (serverUser) chownSync(folder, serverUser.uid, serverUser.gid);
  chmodSync(folder, 0o700);
  return folder;
}

export interface PostgresServer extends AsyncDisposable {
  readonly url: string;
  readonly port: number;
  /** The id of its first process, or undefined when it has stopped in order. */
  pid(): number | undefined;
  /** Stops at once, as a crash would. */
  stop(): Promise<void>;
  start(): Promise<void>;
}

export interface PostgresOptions {
  /** Makes it a streaming replica. */
  readonly replicaOf?: PostgresServer;
  /** Makes it sync its commits. */
  readonly durable?: boolean;
  readonly pgvector?: boolean;
  /** The folder in which it makes its own. */
  readonly under?: string;
}

/** A throwaway server on loopback. */
export async function startPostgres(options: PostgresOptions = {}): Promise<PostgresServer> {
  const bin = await programs(options.pgvector ?? false);
  const folder = serverFolder(options.under);
  const data = join(folder, "data");
  const as = { ...serverUser, cwd: folder };
  const call = async (program: string, ...args: string[]): Promise<void> =>
    void (await run(join(bin, program), ["-D", data, ...args], as));
  if (options.replicaOf) await call("pg_basebackup", "-d", options.replicaOf.url, "-R", "-c", "fast", "--no-sync");
  else await call("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  const port = await freePort();
  const settings = [
    `port = ${port}`,
    "listen_addresses = '127.0.0.1'",
    "unix_socket_directories = ''",
    "max_connections = 200",
    "max_locks_per_transaction = 512",
    // Far from UTC, so that code that leans on the server's zone fails its tests.
    "timezone = 'Asia/Kathmandu'",
    `fsync = ${options.durable ? "on" : "off"}`,
  ];
  appendFileSync(join(data, "postgresql.conf"), `${settings.join("\n")}\n`);
  const start = (): Promise<void> => call("pg_ctl", "-w", "-l", join(folder, "log"), "start");
  const remove = (): void => {
    process.off("exit", remove);
    spawnSync(join(bin, "pg_ctl"), ["-D", data, "-m", "immediate", "stop"], as);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", remove);
  await start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    port,
    pid() {
      const file = join(data, "postmaster.pid");
      return existsSync(file) ? Number.parseInt(readFileSync(file, "utf8"), 10) : undefined;
    },
    start,
    stop: () => call("pg_ctl", "-m", "immediate", "stop"),
    [Symbol.asyncDispose]: async () => remove(),
  };
}
