import { once } from "node:events";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { ToolError } from "@spangate/core";
import type { StdioConfig } from "../config.ts";
import type { Secrets } from "../secrets.ts";
import { atMost } from "../waiting.ts";
import { type Child, startChild } from "./child.ts";
import type { ReplyCap } from "./reply-cap.ts";

/** More is kept than shown, so that a credential is still whole when it is looked for. */
const KEPT_STDERR_CHARS = 16_384;
const SHOWN_STDERR_CHARS = 1000;
/** A grandchild may hold the pipes open after the server has exited. */
const DRAIN_MS = 200;

/** The SDK's own stdio transport tells neither exit code nor stderr, and leaves grandchildren running. */
export class ChildTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #config: StdioConfig;
  readonly #cap: ReplyCap;
  readonly #secrets: Secrets;
  readonly #end: (reason: Error) => void;
  readonly #buffer: ReadBuffer;
  #child: Child | undefined;
  #stopped: Promise<void> | undefined;
  #stderr = "";

  constructor(config: StdioConfig, cap: ReplyCap, secrets: Secrets, end: (reason: Error) => void) {
    this.#config = config;
    this.#cap = cap;
    this.#secrets = secrets;
    this.#end = end;
    this.#buffer = new ReadBuffer({ maxBufferSize: cap.maxBytes });
  }

  async start(): Promise<void> {
    this.#child = startChild(this.#config);
    const child = this.#child.process;
    const drained = new Promise((resolve) => child.once("close", resolve));
    child.on("error", ({ code }: NodeJS.ErrnoException) => {
      const { command, cwd } = this.#config;
      const message = `the command ${command} could not be started${cwd ? ` in ${cwd}` : ""} (${code})`;
      this.#end(new ToolError("unavailable", message, '"command" names one program, and "args" holds its arguments.'));
    });
    child.once("exit", async (code, signal) => {
      await atMost(DRAIN_MS, drained);
      const stderr = this.#secrets.redact(this.#stderr).trim().slice(-SHOWN_STDERR_CHARS);
      const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      this.#end(new ToolError("unavailable", `its process ${how}${stderr && `; stderr ends: ${stderr}`}`));
    });
    // A broken pipe is followed by the exit, which says more.
    child.stdin.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR_CHARS);
    });
    await once(child, "spawn");
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.process.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    if (!this.#stopped) {
      this.#stopped = this.#child?.stop() ?? Promise.resolve();
      this.onclose?.();
    }
    return this.#stopped;
  }

  #receive(chunk: Buffer): void {
    if (this.#stopped) return;
    try {
      this.#buffer.append(chunk);
    } catch {
      this.#cap.passed();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers print their JSON logs among their replies.
      }
    }
  }
}
