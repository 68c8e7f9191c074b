import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { distPath } from "@spangate/core";
import { encodeFrame, type Frame, frameKinds, frameReader, type WorkerSetup } from "./frames.ts";

export interface ProcessEvents {
  frame(frame: Frame): void;
  /** With what the process wrote to stderr. */
  exit(stderr: string, signal: NodeJS.Signals | null): void;
}

/** One query worker. It never keeps this process alive: a statement in flight does so by its deadline. */
export class QueryProcess {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #exited: Promise<void>;

  constructor(setup: WorkerSetup, events: ProcessEvents) {
    const flags = ["--no-warnings", "--max-semi-space-size=4"];
    // Its own process group keeps Ctrl-C from failing a statement that the parent means to let finish.
    const child = spawn(process.execPath, [...flags, distPath("query.worker.js")], {
      env: {},
      detached: process.platform !== "win32",
    });
    this.#child = child;
    const gather = frameReader();
    let stderr = "";
    child.stdout.on("data", (chunk: Buffer) => {
      const frame = gather(chunk);
      if (frame) events.frame(frame);
    });
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
    });
    for (const source of [child, child.stdin]) {
      source.on("error", (error: Error) => {
        stderr += error.message;
      });
    }
    this.#exited = new Promise((resolve) =>
      child.once("close", (_code, signal) => resolve(events.exit(stderr, signal))),
    );
    this.#hold("unref");
    this.send(setup);
  }

  send(message: object): void {
    this.#child.stdin.write(encodeFrame(frameKinds.request, JSON.stringify(message)));
  }

  kill(): Promise<void> {
    this.#hold("ref");
    this.#child.kill("SIGKILL");
    return this.#exited;
  }

  #hold(method: "ref" | "unref"): void {
    const { stdin, stdout, stderr } = this.#child;
    for (const handle of [this.#child, ...([stdin, stdout, stderr] as Socket[])]) handle[method]();
  }
}
