import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { distPath, type Limits, messageOf } from "@spangate/core";
import { MB } from "../bounds.ts";
import { encodeFrame, type Frame, type FrameKind, frameDecoder, OUT_OF_MEMORY } from "../frames.ts";
import type { WorkerSettings } from "../worker/settings.ts";

export interface Death {
  readonly outOfMemory: boolean;
  /** The signal or exit code, and the end of stderr. */
  readonly detail: string;
}

export interface WorkerListener {
  frame(frame: Frame): void;
  died(death: Death): void;
}

export interface WorkerProcess {
  readonly pid: number | undefined;
  readonly closed: Promise<Death>;
  listener: WorkerListener | undefined;
  /** The tool list whose names it has been sent. */
  tools: unknown;
  /** False once it is dead, dying, or has asked to be replaced. */
  usable: boolean;
  /** `flushed` is told when the frame no longer takes memory here. */
  send(kind: FrameKind, id: number, text: string, flushed?: () => void): void;
  /** Whether it keeps the server's process alive. */
  hold(held: boolean): void;
  kill(): void;
}

const V8_OUT_OF_MEMORY = /is_heap_oom|out of memory|invalid (array|table|string)? ?(size|length)/i;

export function startWorker(limits: Limits): WorkerProcess {
  const settings: WorkerSettings = {
    heapMb: limits.programHeapMb,
    resultBytes: limits.resultBytes,
    serverPid: process.pid,
  };
  const child = spawn(
    process.execPath,
    [
      "--no-node-snapshot",
      "--no-warnings",
      "--max-semi-space-size=1",
      "--permission",
      "--allow-addons",
      "--allow-worker",
      `--allow-fs-read=${distPath("sandbox")}`,
      // isolated-vm's loader looks here to choose between glibc and musl.
      "--allow-fs-read=/etc/alpine-release",
      distPath("sandbox/sandbox.worker.js"),
      JSON.stringify(settings),
    ],
    // One malloc arena and a small young generation save an idle worker about 8 MB.
    { env: { TZ: "UTC", MALLOC_ARENA_MAX: "1" }, stdio: "pipe", windowsHide: true },
  );
  const { promise: closed, resolve } = Promise.withResolvers<Death>();
  const handles = [child, child.stdin, child.stdout, child.stderr] as unknown as (
    | Pick<Socket, "ref" | "unref">
    | undefined
  )[];
  let stderr = "";

  const worker: WorkerProcess = {
    pid: child.pid,
    closed,
    listener: undefined,
    tools: undefined,
    usable: true,
    send: (kind, id, text, flushed) => void child.stdin.write(encodeFrame(kind, id, text), flushed),
    hold(held) {
      for (const handle of handles) held ? handle?.ref() : handle?.unref();
    },
    kill() {
      worker.usable = false;
      child.kill("SIGKILL");
    },
  };

  function died(cause: unknown): void {
    const outOfMemory = stderr.includes(OUT_OF_MEMORY) || V8_OUT_OF_MEMORY.test(stderr);
    const death = { outOfMemory, detail: `${cause} ${stderr}`.trim() };
    worker.usable = false;
    resolve(death);
    worker.listener?.died(death);
  }

  child.on("error", died).on("close", (code, signal) => died(signal ?? `exit code ${code}`));
  // A write to a dead worker fails, and `close` tells of the death.
  child.stdin?.on("error", () => {});
  child.stderr?.on("data", (chunk) => {
    if (stderr.length < 4000) stderr += chunk;
  });
  const decode = frameDecoder(
    (frame) => {
      if (frame.kind === "retire") worker.usable = false;
      else worker.listener?.frame(frame);
    },
    Math.max(limits.resultBytes, limits.programHeapMb * MB),
  );
  child.stdout?.on("data", (chunk) => {
    try {
      decode(chunk);
    } catch (error) {
      // Whatever a worker sends, it can end only itself.
      stderr += messageOf(error);
      child.stdout.destroy();
      worker.kill();
    }
  });
  return worker;
}
