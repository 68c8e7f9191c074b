import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { messageOf } from "@spangate/core";
import { type Completion, type Protocol, protocols, type ToolCall, type Turn } from "./protocols.ts";

export interface ModelRequest {
  readonly protocol: Protocol["name"];
  readonly model: string;
  /** The conversation, or for embeddings one turn for each text. */
  readonly turns: readonly Turn[];
  /** The text of the last turn. */
  readonly prompt: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Record<string, unknown>;
}

export interface ScriptedReply {
  readonly text?: string;
  readonly toolCalls?: readonly ToolCall[];
  readonly vectors?: number[][];
  /** By default a token is four characters. Null leaves usage out of the reply. */
  readonly usage?: Completion["usage"] | null;
  readonly truncated?: boolean;
  readonly delayMs?: number;
  /** An HTTP error, with `text` as its message. */
  readonly status?: number;
  readonly headers?: Record<string, string>;
  /** Sent in place of the protocol's answer. */
  readonly rawBody?: string;
  /** Never answer, or close the connection without answering. */
  readonly fault?: "hang" | "drop";
}

/** A string is the answer's text. Without one, the answer is "MODEL: PROMPT". */
export type Script = (
  request: ModelRequest,
) => string | ScriptedReply | undefined | Promise<string | ScriptedReply | undefined>;

export interface ModelServer extends AsyncDisposable {
  /** The `baseUrl` of an OpenAI-compatible provider. */
  readonly baseUrl: string;
  /** Turns on openai, anthropic, google and grok, each with a made-up key and this server as its address. */
  readonly env: Record<string, string>;
  readonly requests: readonly ModelRequest[];
  script: Script;
}

/** A loopback server that speaks OpenAI's, Anthropic's, Google's, xAI's and the OpenAI-compatible protocol. */
export async function startModelServer(script: Script = () => undefined): Promise<ModelServer> {
  const requests: ModelRequest[] = [];
  const http = createServer((incoming, response) => {
    answer(incoming, response).catch((error) => fail(response, { status: 400, text: messageOf(error) }));
  });

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = incoming.url ?? "";
    const protocol = protocols.find((known) => known.path.test(path));
    if (!protocol) return fail(response, { status: 404, text: `Nothing is served at ${path}` });
    const body = (await json(incoming)) as Record<string, unknown>;
    const turns = protocol.read(body);
    const model = protocol.path.exec(path)?.groups?.model ?? String(body.model);
    const prompt = turns.at(-1)?.text ?? "";
    const request = { protocol: protocol.name, model, turns, prompt, headers: incoming.headers, body };
    const serial = requests.push(request);

    const scripted = await server.script(request);
    const reply: ScriptedReply = typeof scripted === "string" ? { text: scripted } : (scripted ?? {});
    if (reply.delayMs) await delay(reply.delayMs);
    if (reply.fault === "hang") return;
    if (reply.fault === "drop") return void response.destroy();
    if (reply.status) return fail(response, reply);
    const vectors = protocol.name === "embeddings" ? turns.map(({ text }) => wordVector(text)) : [];
    response
      .writeHead(200, { "content-type": "application/json", ...reply.headers })
      .end(reply.rawBody ?? JSON.stringify(protocol.write(complete(request, reply, serial), reply.vectors ?? vectors)));
  }

  await once(http.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const server: ModelServer = {
    baseUrl: `${origin}/v1`,
    env: {
      OPENAI_API_KEY: "made-up-openai-key",
      OPENAI_BASE_URL: `${origin}/v1`,
      ANTHROPIC_API_KEY: "made-up-anthropic-key",
      ANTHROPIC_BASE_URL: origin,
      GEMINI_API_KEY: "made-up-google-key",
      GOOGLE_GEMINI_BASE_URL: origin,
      XAI_API_KEY: "made-up-grok-key",
      XAI_BASE_URL: `${origin}/v1`,
    },
    requests,
    script,
    async [Symbol.asyncDispose]() {
      const closed = once(http.close(), "close");
      http.closeAllConnections();
      await closed;
    },
  };
  return server;
}

function complete({ model, prompt, turns }: ModelRequest, reply: ScriptedReply, serial: number): Completion {
  const toolCalls = (reply.toolCalls ?? []).map((call, index) => ({ ...call, id: `call_${serial}_${index}` }));
  const text = reply.text ?? (toolCalls.length > 0 ? "" : `${model}: ${prompt}`);
  const tokens = (of: string): number => Math.ceil(of.length / 4);
  const counted = { input: tokens(turns.map((turn) => turn.text).join("")), output: tokens(text) };
  const usage = reply.usage === null ? undefined : (reply.usage ?? counted);
  return { model, text, toolCalls, truncated: reply.truncated ?? false, usage };
}

/** One error body with the fields that each vendor's client looks for. */
function fail(response: ServerResponse, { status = 500, text = "Scripted failure", ...reply }: ScriptedReply): void {
  const error = { type: "error", error: { type: "api_error", code: status, status: "ERROR", message: text } };
  response
    .writeHead(status, { "content-type": "application/json", ...reply.headers })
    .end(reply.rawBody ?? JSON.stringify(error));
}

/** A hashed bag of words, so that texts which share words are near each other. */
function wordVector(text: string): number[] {
  const counts = new Array<number>(64).fill(0);
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [""]) {
    const slot = crc32(word) % counts.length;
    counts[slot] = (counts[slot] ?? 0) + 1;
  }
  const length = Math.hypot(...counts);
  return counts.map((count) => count / length);
}
