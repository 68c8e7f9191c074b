import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdtempDisposableSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../client.ts";
import { openDatabase } from "../database.ts";
import type { PhaseContext } from "../phase.ts";
import { eventually, type Process } from "../processes.ts";
import { startRig } from "../rig.ts";
import { startTraffic } from "../traffic.ts";

const MB = 1024 * 1024;

interface Disk extends Disposable {
  readonly path: string;
  readonly isMounted: boolean;
  /** Leaves a little room, so that the disk fills in the middle of a write. */
  fill(server: Process): void;
  free(server: Process): void;
}

/** A small file system in memory. Where none may be mounted, a limit on the size of the server's files stands in. */
function smallDisk(): Disk {
  const folder = mkdtempDisposableSync(join(tmpdir(), "spangate-disk-"));
  const { path } = folder;
  const isMounted = spawnSync("mount", ["-t", "tmpfs", "-o", "size=384m", "tmpfs", path]).status === 0;
  chmodSync(path, 0o711);
  const ballast = join(path, "ballast");
  const limitFiles = ({ pid }: Process, size: string): void =>
    void execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${size}:`]);
  const remove = (): void => {
    process.off("exit", remove);
    if (isMounted) spawnSync("umount", ["--lazy", path]);
    folder.remove();
  };
  process.on("exit", remove);
  return {
    path,
    isMounted,
    fill(server) {
      if (!isMounted) return limitFiles(server, String(MB));
      const { bavail, bsize } = statfsSync(path);
      try {
        writeFileSync(ballast, Buffer.alloc(Math.max(bavail * bsize - MB, 0)));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    },
    free: (server) => (isMounted ? rmSync(ballast) : limitFiles(server, "unlimited")),
    [Symbol.dispose]: remove,
  };
}

export async function disk({ backend, random, report }: PhaseContext): Promise<void> {
  using small = smallDisk();
  if (!small.isMounted && backend === "postgres") return report.figure("Skipped", "no right to mount a tmpfs");
  await using database = await openDatabase(backend, small.path);
  await using rig = await startRig(database.newStore());
  const { process: server } = await rig.up();
  const client = createClient(rig);
  using traffic = startTraffic(client, random, { exporters: 1, writers: 2, agents: 2 });
  await traffic.progresses();

  small.fill(server);
  const refused = await eventually(() => traffic.tally("export", "unavailable") >= 5, 60_000);
  report.promise(
    "A full disk refuses spans for now",
    refused,
    small.isMounted ? "on a full tmpfs" : "under a file-size limit",
  );
  const large = await client.run('return "x".repeat(20_000_000)');
  report.promise(
    "A value that cannot be stored is still previewed",
    large.code === "ok",
    large.code === "ok" ? "yes" : large.text,
  );

  small.free(server);
  // PostgreSQL ends itself when its log cannot be written, and may do so just after there is room again.
  const recovery = traffic.progresses();
  let resumed: boolean | undefined;
  while (resumed === undefined) {
    await database.server?.revive();
    resumed = await Promise.race([recovery, sleep(200, undefined)]);
  }
  report.promise("With room again, work goes on without a restart", resumed, resumed ? "yes" : "no");
  await traffic.settle(report);
  await rig.finish(report);
}
