import { defineTool, didYouMean, pathsOf, shorten, ToolError } from "@spangate/core";
import { z } from "zod";
import {
  currentTools,
  type DiscoveryContext,
  declare,
  type Entry,
  isOpenTo,
  isUpstream,
  savedEntries,
  toolEntry,
  unreachableServers,
} from "./entries.ts";

/** A server with more tools than this is only listed. */
const MOST_DECLARED_OF_SERVER = 12;

const folded = (name: string): string => name.replace(/^mcp\.|[-_]/g, "").toLowerCase();

/** The entries of the closest reading of the name: exact, in another case style, or without its server. */
function named(entries: readonly Entry[], asked: string): Entry[] {
  const name = asked.trim().replace(/\[["']([^"']*)["']\]/g, ".$1");
  const readings = [
    (known: string) => known === asked || known === name,
    (known: string) => folded(known) === folded(name),
    (known: string) => folded(known).endsWith(`.${folded(name)}`),
  ];
  for (const matches of readings) {
    const found = entries.filter(({ names }) => names.some(matches));
    if (found.length > 0) return found;
  }
  return [];
}

function ofServer(entries: readonly Entry[], asked: string): Entry[] {
  const name = asked.replace(/^mcp\.|\.\*$/g, "");
  return entries.filter((entry) => isUpstream(entry) && pathsOf(entry.declared).some(([server]) => server === name));
}

function describe(context: DiscoveryContext, entries: readonly Entry[], name: string): string[] {
  const found = named(entries, name);
  if (found.length > 0) return found.map((entry) => declare(context, entry, "full"));
  const tools = ofServer(entries, name);
  if (tools.length <= MOST_DECLARED_OF_SERVER) return tools.map((entry) => declare(context, entry, "brief"));
  const members = tools.map(({ label }) => label.replace(/^mcp\.\w+\.?/, ""));
  return [`// The ${tools.length} tools of ${shorten(name, 100)}: ${shorten(members.join(", "), 5000)}`];
}

export const describeTools = defineTool({
  name: "describeTools",
  summary:
    "Declare tools or saved programs in TypeScript, with notes, defaults and bounds. mcp.server gives its tools.",
  effect: "read",
  projectScoped: true,
  positional: ["names"],
  input: z.strictObject({ names: z.union([z.array(z.string().max(300)).min(1).max(200), z.string().max(300)]) }),
  output: z.string(),
  async run({ names }, context: DiscoveryContext) {
    const [tools, saved] = await Promise.all([currentTools(context), savedEntries(context)]);
    const entries = [...tools.map(toolEntry), ...saved].filter((entry) => isOpenTo(context, entry));
    const labels = entries.map(({ label }) => label);
    const answers = [names].flat().map((name) => ({ name, lines: describe(context, entries, name) }));
    const declarations = new Set(answers.flatMap(({ lines }) => lines));
    const misses = answers
      .filter(({ lines }) => lines.length === 0)
      .map(({ name }) => shorten(`No tool that you can call is named ${name}. ${didYouMean(name, labels)}`, 600));
    const unreachable = misses.length > 0 ? unreachableServers(context) : [];
    if (declarations.size === 0) {
      throw new ToolError("not_found", misses.join(" "), ["Look with searchTools({query}).", ...unreachable].join(" "));
    }
    return [...declarations, ...misses.map((miss) => `// ${miss}`), ...unreachable].join("\n");
  },
});
