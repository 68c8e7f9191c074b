import type { Client, RequestOptions } from "@modelcontextprotocol/client";
import { z } from "zod";

const schema = z.record(z.string(), z.unknown());

/** The SDK refuses a whole list for one odd tool. Here a tool needs only a name, and loses only its odd parts. */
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
  tools: z.array(z.unknown()),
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

export async function listTools(client: Client, options: RequestOptions): Promise<Listing> {
  const tools = new Map<string, ListedTool>();
  const cursors = new Set<string | undefined>();
  let freshMs = FRESH_MS.most;
  let cursor: string | undefined;
  while (client.getServerCapabilities()?.tools && !cursors.has(cursor)) {
    cursors.add(cursor);
    const page = await client.request({ method: "tools/list", params: { cursor } }, pageSchema, options);
    for (const entry of page.tools) {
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
