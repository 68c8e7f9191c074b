import type { Client, RequestOptions, Transport } from "@modelcontextprotocol/client";
import { z } from "zod";

/** Far deeper than any real schema, and far from the depth at which serialising one overflows the stack. */
const MOST_DEPTH = 200;

function nestsWithin(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((part) => nestsWithin(part, depth - 1));
}

const schema = z.record(z.string(), z.unknown()).refine((value) => nestsWithin(value, MOST_DEPTH));

/** A tool needs only a name, and loses only its odd parts. */
const toolSchema = z.object({
  name: z.string().min(1),
  title: z.string().optional().catch(undefined),
  description: z.string().optional().catch(undefined),
  inputSchema: schema.catch({ type: "object" }),
  outputSchema: schema.optional().catch(undefined),
  annotations: z.object({ readOnlyHint: z.boolean().optional() }).optional().catch(undefined),
  execution: z.object({ taskSupport: z.string().optional() }).optional().catch(undefined),
});

const pageSchema = z.object({
  unjudged: z.array(z.unknown()),
  nextCursor: z.string().nullish(),
  ttlMs: z.number().optional().catch(undefined),
});

export type ListedTool = z.output<typeof toolSchema>;

export interface Listing {
  readonly tools: readonly ListedTool[];
  /** How long discovery may trust the list. */
  readonly freshMs: number;
}

const MOST_TOOLS = 10_000;
const FRESH_MS = { least: 1000, most: 30_000 };

/** The SDK refuses a whole list for one odd tool, so the list passes it under another key. Call this before connecting. */
export function shieldToolLists(transport: Transport): void {
  const next = transport.onmessage;
  transport.onmessage = (message) => {
    if ("result" in message && Array.isArray(message.result.tools) && !("content" in message.result)) {
      Object.assign(message.result, { unjudged: message.result.tools, tools: [] });
    }
    next?.(message);
  };
}

export async function listTools(client: Client, options: RequestOptions): Promise<Listing> {
  const tools = new Map<string, ListedTool>();
  const cursors = new Set<string | undefined>();
  let freshMs = FRESH_MS.most;
  let cursor: string | undefined;
  while (client.getServerCapabilities()?.tools && !cursors.has(cursor)) {
    cursors.add(cursor);
    const page = await client.request({ method: "tools/list", params: { cursor } }, pageSchema, options);
    for (const entry of page.unjudged) {
      const { data } = toolSchema.safeParse(entry);
      if (data && !tools.has(data.name)) tools.set(data.name, data);
    }
    if (Math.max(tools.size, cursors.size) > MOST_TOOLS)
      throw new Error(`it lists more than ${MOST_TOOLS} tools or pages`);
    freshMs = Math.min(freshMs, page.ttlMs ?? freshMs);
    cursor = page.nextCursor ?? undefined;
  }
  return { tools: [...tools.values()], freshMs: Math.max(freshMs, FRESH_MS.least) };
}
