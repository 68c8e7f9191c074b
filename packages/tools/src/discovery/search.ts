import { defineTool, pathsOf, shorten, type Tool } from "@spangate/core";
import { z } from "zod";
import {
  currentTools,
  type DiscoveryContext,
  declare,
  type Entry,
  isOpenTo,
  isSaved,
  isUpstream,
  savedEntries,
  toolEntry,
  unreachableServers,
} from "./entries.ts";
import type { ToolIndex } from "./tool-index.ts";

const MOST_FURTHER_NAMES = 12;
/** Leaves room, within what the model is shown, for the lines that follow the declarations. */
const SHARE_OF_SHOWN_BYTES = 0.75;

const labels = (entries: readonly Entry[], mostChars: number): string =>
  shorten(entries.map(({ label }) => label).join(", "), mostChars);

function overview(entries: readonly Entry[]): string[] {
  const servers = Map.groupBy(entries.filter(isUpstream), ({ declared }) => pathsOf(declared)[0]?.[0]);
  const counts = Array.from(servers, ([server, tools]) => `mcp.${server} (${tools.length} tools)`);
  const builtIn = entries.filter((entry) => !isUpstream(entry) && !isSaved(entry));
  const saved = entries.filter(isSaved);
  return [
    `// Tools: ${labels(builtIn, 3000)}`,
    ...(counts.length > 0 ? [`// Servers: ${shorten(counts.join(", "), 1500)}`] : []),
    ...(saved.length > 0 ? [`// Saved programs: ${labels(saved, 1500)}`] : []),
    "// describeTools({names}) declares any of these.",
  ];
}

function declareBest(context: DiscoveryContext, matches: readonly Entry[], limit: number): string[] {
  const lines: string[] = [];
  let room = context.limits.shownBytes * SHARE_OF_SHOWN_BYTES;
  for (const entry of matches.slice(0, limit)) {
    const text = declare(context, entry, "brief");
    room -= Buffer.byteLength(text);
    if (room < 0 && lines.length > 0) break;
    lines.push(text);
  }
  const rest = matches.slice(lines.length);
  const named = rest.slice(0, Math.max(MOST_FURTHER_NAMES, limit - lines.length));
  if (rest.length > 0) lines.push(`// ${rest.length} more, best first: ${labels(named, 1200)}`);
  return [...lines, "// describeTools({names}) adds notes, defaults and bounds."];
}

export function createSearchTools(): Tool<DiscoveryContext> {
  const indexes = new WeakMap<readonly Tool<never>[], ToolIndex>();
  return defineTool({
    name: "searchTools",
    summary: "Find tools, upstream tools and saved programs by what they do, as short TypeScript declarations.",
    effect: "read",
    projectScoped: true,
    positional: ["query"],
    input: z.strictObject({
      query: z.string().max(1000).default("").describe("Words or a name; empty for an overview"),
      limit: z.int().min(1).max(50).default(5),
    }),
    output: z.string(),
    async run({ query, limit }, context: DiscoveryContext) {
      const [tools, saved, { indexTools }] = await Promise.all([
        currentTools(context),
        savedEntries(context),
        import("./tool-index.ts"),
      ]);
      const index = indexes.get(tools) ?? indexTools(tools);
      indexes.set(tools, index);
      const isOpen = (entry: Entry): boolean => isOpenTo(context, entry);
      const matches = index.search(query, saved, isOpen);
      const miss = /[\p{L}\p{N}]/u.test(query) ? ["// Nothing matches."] : [];
      const lines =
        matches.length > 0
          ? declareBest(context, matches, limit)
          : [...miss, ...overview([...tools.map(toolEntry), ...saved].filter(isOpen))];
      return [...lines, ...unreachableServers(context)].join("\n");
    },
  });
}
