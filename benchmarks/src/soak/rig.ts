import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { spangateBin } from "../harness/server.ts";
import {
  commandOf,
  descendantsOf,
  eventually,
  identify,
  isRunning,
  killAlone,
  type Process,
  residentMb,
  signal,
} from "./processes.ts";
import { count, type Report } from "./report.ts";

/** The server and its workers are killed past this, so that a fault cannot take the machine's memory. */
const MEMORY_CAP_MB = 6000;

/** One life of the server. */
export interface Life {
  readonly url: string;
  readonly process: Process;
  readonly exitCode: Promise<number | null>;
  /** Set when the soak kills it, after which its requests are owed no answer. */
  killed: boolean;
}

/** A server that can be stopped and started on one store, with an account of every process it has had. */
export interface Rig extends AsyncDisposable {
  /** Waits while the server is down, so that nothing is sent to a port that it has given up. */
  up(): Promise<Life>;
  start(): Promise<void>;
  kill(): Promise<void>;
  /** Holds back new requests, awaits `before`, sends SIGTERM, and gives the exit code. */
  terminate(before?: (life: Life) => Promise<unknown>): Promise<number | null>;
  /** The most that the server itself has held since this was last asked. */
  takePeakMb(): number;
  /** Stops the server, and checks what must hold after any phase. */
  finish(report: Report): Promise<void>;
}

export async function startRig(storeArgs: readonly string[], config: object = {}): Promise<Rig> {
  const home = mkdtempDisposableSync(join(tmpdir(), "spangate-soak-"));
  writeFileSync(join(home.path, "config.json"), JSON.stringify(config));
  const seen = new Map<string, Process>();
  const faults: string[] = [];
  let next = Promise.withResolvers<Life>();
  let life: Life | undefined;
  let peakMb = 0;

  function remember(processes: readonly Process[]): void {
    for (const each of processes) seen.set(`${each.pid} ${each.started}`, each);
  }

  function killAll(): void {
    if (life) remember(killAlone(life.process));
    for (const each of seen.values()) signal(each, "SIGKILL");
  }

  const timers = [
    setInterval(() => {
      if (life) peakMb = Math.max(peakMb, residentMb(life.process));
    }, 20),
    setInterval(() => {
      const tree = life ? [life.process, ...descendantsOf(life.process)] : [];
      remember(tree);
      if (tree.reduce((sum, each) => sum + residentMb(each), 0) < MEMORY_CAP_MB) return;
      faults.push(`killed for holding more than ${MEMORY_CAP_MB} MB`);
      killAll();
    }, 250),
  ];
  process.on("exit", killAll);

  async function start(): Promise<void> {
    const child = spawn(process.execPath, [spangateBin, "serve", "--port", "0", "--grpc-port", "0", ...storeArgs], {
      // No more of the environment, which may hold model keys.
      env: { SPANGATE_HOME: home.path, PATH: process.env.PATH },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const server = identify(child.pid as number);
    remember([server]);
    createInterface(child.stderr).on("line", (line) => {
      // A worker that the soak kills while it starts is rightly logged as an error.
      if (/^\{"level":[34]0,|"detail":"SIGKILL"/.test(line)) return;
      if (faults.push(line.slice(0, 200)) <= 3) console.error(line);
    });
    const exitCode = once(child, "exit").then(([code]) => code);
    const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exitCode.then(() => [])]);
    const url = /http:\/\/\S+/.exec(line ?? "")?.[0];
    if (!url) throw new Error(`The server did not start: ${faults.join("\n")}`);
    const started = { url, process: server, exitCode, killed: false };
    life = started;
    next.resolve(started);
    void exitCode.then((code) => {
      if (life !== started) return;
      next = Promise.withResolvers();
      next.promise.catch(() => {});
      next.reject(new Error(`The server ended by itself with code ${code}: ${faults.slice(-8).join("\n")}`));
    });
  }

  async function takeDown(): Promise<Life> {
    const ending = await next.promise;
    next = Promise.withResolvers();
    life = undefined;
    return ending;
  }

  const rig: Rig = {
    up: () => next.promise,
    start,
    async kill() {
      const ending = await takeDown();
      ending.killed = true;
      remember(killAlone(ending.process));
      await ending.exitCode;
    },
    async terminate(before) {
      const ending = await takeDown();
      await before?.(ending);
      remember(descendantsOf(ending.process));
      signal(ending.process, "SIGTERM");
      return ending.exitCode;
    },
    takePeakMb() {
      const peak = peakMb;
      peakMb = 0;
      return peak;
    },
    async finish(report) {
      const code = await rig.terminate();
      if (code !== 0) faults.push(`exit code ${code} after SIGTERM`);
      const left = (): Process[] => [...seen.values()].filter(isRunning);
      await eventually(() => left().length === 0, 10_000);
      const orphans = left().map(commandOf);
      report.promise(
        "No process is orphaned",
        orphans.length === 0,
        `${orphans.length} of ${count(seen.size)} ${orphans}`.trim(),
      );
      report.promise(
        "The server logs no fault of its own",
        faults.length === 0,
        `${faults.length} ${faults[0] ?? ""}`.trim(),
      );
    },
    async [Symbol.asyncDispose]() {
      for (const timer of timers) clearInterval(timer);
      process.off("exit", killAll);
      killAll();
      await life?.exitCode;
      home.remove();
    },
  };
  await start().catch(async (error) => {
    await rig[Symbol.asyncDispose]();
    throw error;
  });
  return rig;
}
