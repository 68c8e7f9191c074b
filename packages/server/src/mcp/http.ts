import {
  classifyInboundRequest,
  createMcpHandler,
  isInitializeRequest,
  isJSONRPCRequest,
  isJsonContentType,
  type JSONRPCRequest,
  PerRequestHTTPServerTransport,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import type { Caller } from "@spangate/core";
import { Hono } from "hono";
import { z } from "zod";
import type { App } from "../app.ts";
import type { ServerEnv } from "../http/env.ts";
import type { ReadJson } from "../http/read-json.ts";
import type { Approval } from "../runs/approvals.ts";
import { approvalForm, takeAnswer } from "./elicitation.ts";
import { createMcpServer, showsForms } from "./server.ts";
import type { Surface } from "./surfaces.ts";

const FORMS = "forms.";
const APPROVAL = "approval.";

const cancellation = z.object({
  method: z.literal("notifications/cancelled"),
  params: z.object({ requestId: z.unknown() }),
});
const approvalAnswer = z.object({
  id: z.string().startsWith(APPROVAL),
  method: z.never().optional(),
  result: z.unknown().optional(),
});

/**
 * Streamable HTTP with no state on the server.
 *
 * Clients of the `initialize` protocols say only once that they can show forms, and cancel a call by a separate request.
 * So they get an `Mcp-Session-Id` that is just a label: it carries that one fact, and tells their request ids apart.
 * Nothing is stored under it, so it is good on any replica and after any restart.
 */
export function mcpRoutes(app: App, surface: Surface, readJson: ReadJson): Hono<ServerEnv> {
  const handler = createMcpHandler(({ authInfo }) =>
    createMcpServer({ app, surface, caller: authInfo?.extra?.caller as Caller }),
  );
  const calls = new Map<string, PerRequestHTTPServerTransport>();
  const callKey = (caller: Caller, label: string, requestId: unknown): string =>
    JSON.stringify([caller.id, label, requestId]);

  /** The SDK's own stateless route for these clients always opens an event stream. This one answers in JSON when it can. */
  async function serveOlderCall(
    message: JSONRPCRequest,
    request: Request,
    caller: Caller,
    label: string | undefined,
  ): Promise<Response> {
    const transport = new PerRequestHTTPServerTransport({ classification: { era: "legacy" } });
    const pushApproval = (approval: Approval): Promise<void> =>
      transport.send(
        { jsonrpc: "2.0", id: APPROVAL + approval.id, method: "elicitation/create", params: approvalForm(approval) },
        { relatedRequestId: message.id },
      );
    const server = createMcpServer({
      app,
      surface,
      caller,
      pushApproval: label?.startsWith(FORMS) ? pushApproval : undefined,
    });
    if (label) {
      const key = callKey(caller, label, message.id);
      calls.set(key, transport);
      server.onclose = () => calls.delete(key);
    }
    await server.connect(transport);
    // It rejects only when the call was cancelled, and a cancelled call gets no JSON-RPC reply.
    const emptyStream = (): Response => new Response("", { headers: { "content-type": "text/event-stream" } });
    return transport.handleMessage(message, { request }).catch(emptyStream);
  }

  return new Hono<ServerEnv>().all("/mcp", async (c) => {
    const caller = c.get("caller");
    const authInfo = { token: "", clientId: caller.id, scopes: [], extra: { caller } };
    if (c.req.method !== "POST" || !isJsonContentType(c.req.header("content-type")))
      return handler.fetch(c.req.raw, { authInfo });

    const body = await readJson(c, surface.mode === "code" ? "program" : "file");
    if (body === undefined)
      return c.json({ jsonrpc: "2.0", id: null, error: { code: -32700, message: "The body is not JSON." } }, 400);
    const label = c.req.header("mcp-session-id");

    if (isJSONRPCRequest(body)) {
      const protocolVersionHeader = c.req.header("mcp-protocol-version");
      const isOlderCall =
        body.method === "tools/call" &&
        (protocolVersionHeader === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(protocolVersionHeader)) &&
        classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader, body }).kind === "legacy";
      if (isOlderCall) return serveOlderCall(body, c.req.raw, caller, label);
    } else if (label) {
      const cancelled = cancellation.safeParse(body).data;
      if (cancelled) await calls.get(callKey(caller, label, cancelled.params.requestId))?.close();
      const answer = approvalAnswer.safeParse(body).data;
      if (answer) await takeAnswer(app.store, answer.id.slice(APPROVAL.length), answer.result, caller);
    }

    const response = await handler.fetch(c.req.raw, { authInfo, parsedBody: body });
    if (response.ok && Reflect.get(Object(body), "method") === "initialize" && isInitializeRequest(body)) {
      response.headers.set("mcp-session-id", (showsForms(body.params.capabilities) ? FORMS : "") + crypto.randomUUID());
    }
    return response;
  });
}
