import {
  type FetchLike,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { RemoteConfig } from "../config.ts";
import type { Tokens } from "../oauth/tokens.ts";
import { capped, type ReplyCap } from "./reply-cap.ts";

interface HttpOptions {
  readonly sse: boolean;
  readonly cap: ReplyCap;
  readonly tokens: Tokens | undefined;
}

/** The code of the error that stands in for a reply whose stream ended without it. */
export const STREAM_ENDED = -31_999;

function authorizedFetch({ cap, tokens }: HttpOptions): FetchLike {
  return async (url, init) => {
    const send = (token: string | undefined): Promise<Response> => {
      if (!token) return fetch(url, init);
      const headers = new Headers(init?.headers);
      headers.set("authorization", `Bearer ${token}`);
      return fetch(url, { ...init, headers });
    };
    const token = await tokens?.current();
    const response = await send(token);
    const renewed = response.status === 401 && (await tokens?.replace(token));
    if (!renewed) return capped(response, cap);
    await response.body?.cancel();
    return capped(await send(renewed), cap);
  };
}

/** Left alone, the SDK waits out the whole timeout for a reply whose stream has broken. */
function failOnBrokenStreams(transport: Transport): Transport {
  const awaited = new Set<unknown>();
  const send = transport.send.bind(transport);
  transport.onmessage = (message) => {
    if (!("method" in message)) awaited.delete(message.id);
  };
  transport.send = async (message, options) => {
    if (!("method" in message && "id" in message) || typeof message.id !== "number") return send(message, options);
    const { id } = message;
    const onRequestStreamEnd = (): void => {
      const error = { code: STREAM_ENDED, message: "the connection ended before its reply" };
      if (awaited.delete(id)) transport.onmessage?.({ jsonrpc: "2.0", id, error });
    };
    awaited.add(id);
    options?.requestSignal?.addEventListener("abort", () => awaited.delete(id));
    await send(message, { ...options, onRequestStreamEnd }).catch((error: unknown) => {
      awaited.delete(id);
      throw error;
    });
  };
  return transport;
}

export function httpTransport({ url, headers }: RemoteConfig, options: HttpOptions): Transport {
  const settings = { fetch: authorizedFetch(options), requestInit: { headers } };
  return options.sse
    ? new SSEClientTransport(new URL(url), settings)
    : failOnBrokenStreams(new StreamableHTTPClientTransport(new URL(url), settings));
}
