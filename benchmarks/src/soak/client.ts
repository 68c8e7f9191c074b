import { Agent, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { text } from "node:stream/consumers";
import { messageOf } from "@spangate/core";
import type { Rig } from "./rig.ts";

/** Longer than any wait that the server allows itself under the soak's requests. */
const ANSWER_WITHIN_MS = 150_000;

/**
 * `code` is "ok", an error's code, "killed" when the soak killed the server first, or "unanswered".
 * `text` is the value as the client sees it, or the error's message.
 */
export interface Answer {
  readonly code: string;
  readonly text: string;
}

export interface Client {
  /** A program through MCP, as an agent sends it. */
  run(code: string, timeoutMs?: number): Promise<Answer>;
  /** `POST /api/…`. A buffer is sent as it is. */
  api(path: string, body: object): Promise<Answer>;
  otlp(body: Buffer, headers?: OutgoingHttpHeaders): Promise<Answer>;
  /** The value of a program that must succeed. */
  value<Value>(code: string): Promise<Value>;
  metric(name: string): Promise<number>;
}

export const jsonHeaders = { "content-type": "application/json", accept: "application/json, text/event-stream" };

export function toolCall(code: string, timeout_ms?: number): string {
  const params = { name: "run_program", arguments: { code, timeout_ms } };
  return JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
}

function readApi(body: string): Answer {
  const { ok, value, error, resume } = JSON.parse(body);
  return ok ? { code: "ok", text: JSON.stringify(value) } : { code: error.code, text: resume ?? error.message };
}

function readMcp(body: string): Answer {
  const { result } = JSON.parse(body);
  if (!result) return readApi(body);
  const { text } = result.content[0];
  return { code: result.isError ? (/^Error \((\w+)\)/.exec(text)?.[1] ?? "unclear") : "ok", text };
}

function readOtlp(body: string, { statusCode, headers }: IncomingMessage): Answer {
  // A reply with a body says that some spans were rejected.
  if (statusCode === 200) return { code: body === "" ? "ok" : "partial", text: body };
  if (statusCode === 503 && headers["retry-after"]) return { code: "unavailable", text: body };
  return { code: statusCode === 413 ? "limit" : `HTTP ${statusCode}`, text: body };
}

export function createClient(rig: Rig): Client {
  const agent = new Agent({ keepAlive: true });

  async function post(
    path: string,
    headers: OutgoingHttpHeaders,
    body: string | Buffer,
    read: (body: string, response: IncomingMessage) => Answer,
  ): Promise<Answer> {
    const life = await rig.up();
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const sent = request(life.url + path, { method: "POST", agent, headers, timeout: ANSWER_WITHIN_MS }, resolve);
        sent.on("error", reject).on("timeout", () => sent.destroy(new Error("no answer in time")));
        // Once a reply has ended, Node no longer listens for the failure of an upload that is still going.
        sent.on("socket", (socket) => sent.reusedSocket || socket.on("error", reject));
        sent.end(body);
      });
      return read(await text(response), response);
    } catch (error) {
      return { code: life.killed ? "killed" : "unanswered", text: messageOf(error) };
    }
  }

  const api: Client["api"] = (path, body) =>
    post(`/api/${path}`, jsonHeaders, Buffer.isBuffer(body) ? body : JSON.stringify(body), readApi);

  return {
    api,
    run: (code, timeoutMs) => post("/mcp", jsonHeaders, toolCall(code, timeoutMs), readMcp),
    otlp: (body, headers) =>
      post("/v1/traces", { "content-type": "application/x-protobuf", ...headers }, body, readOtlp),
    async value(code) {
      const answer = await api("run", { code });
      if (answer.code !== "ok") throw new Error(`${code.slice(0, 200)} gave ${answer.code}: ${answer.text}`);
      return JSON.parse(answer.text);
    },
    async metric(name) {
      const metrics = await (await fetch(`${(await rig.up()).url}/metrics`)).text();
      return Number(new RegExp(`^spangate_${name} (.*)`, "m").exec(metrics)?.[1]);
    },
  };
}
