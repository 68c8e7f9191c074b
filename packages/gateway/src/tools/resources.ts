import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/client";
import { type Call, defineTool, type Tool } from "@spangate/core";
import { z } from "zod";
import type { Upstream } from "../upstream.ts";

const about = { name: z.string(), description: z.string().optional(), mimeType: z.string().optional() };

function noTemplates(error: unknown): { resourceTemplates: [] } {
  if (error instanceof ProtocolError && error.code === ProtocolErrorCode.MethodNotFound)
    return { resourceTemplates: [] };
  throw error;
}

export function listResourcesTool(name: string, send: Upstream["send"]): Tool<Call> {
  return defineTool({
    name,
    summary: "List this server's resources, and the templates of further resource URIs.",
    effect: "read",
    input: z.strictObject({}),
    output: z.object({
      resources: z.array(z.object({ uri: z.string(), ...about })),
      templates: z.array(z.object({ uriTemplate: z.string(), ...about })),
    }),
    run: (_, { signal }: Call) =>
      send({ name, effect: "read" }, signal, async (client, options) => {
        const uncached = { ...options, cacheMode: "bypass" } as const;
        const [{ resources }, { resourceTemplates }] = await Promise.all([
          client.listResources(undefined, uncached),
          client.listResourceTemplates(undefined, uncached).catch(noTemplates),
        ]);
        return { resources, templates: resourceTemplates };
      }),
  });
}

export function readResourceTool(name: string, send: Upstream["send"]): Tool<Call> {
  return defineTool({
    name,
    summary: "Read one of this server's resources. Each part has text, or base64 in blob.",
    effect: "read",
    input: z.strictObject({ uri: z.string() }),
    output: z.array(
      z.object({ uri: z.string(), mimeType: about.mimeType, text: z.string().optional(), blob: z.string().optional() }),
    ),
    run: (params, { signal }: Call) =>
      send({ name, effect: "read" }, signal, async (client, options) => {
        const { contents } = await client.readResource(params, { ...options, cacheMode: "bypass" });
        return contents;
      }),
  });
}
