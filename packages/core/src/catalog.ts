import { ToolError } from "./errors.ts";
import { didYouMean } from "./nearest.ts";
import type { Tool } from "./tool.ts";

/** Tools under `mcp.`, which come and go while the server runs. */
export interface UpstreamTools<Context> {
  /** The tools known now. The array is the same object until they change. */
  list(): readonly Tool<Context>[];
  /** Resolves once every server has had its first chance to connect. */
  settled(signal: AbortSignal): Promise<void>;
  /** Waits for the named tool's server if it is still connecting. Throws when it is down or has no such tool. */
  resolve(name: string, signal: AbortSignal): Promise<Tool<Context>>;
}

export interface Catalog<Context> extends UpstreamTools<Context> {
  /** Spangate's own tools, each a global function in a program. */
  readonly builtIn: readonly Tool<Context>[];
}

/** `get-latest-prompt`, `get_latest_prompt` and `getLatestPrompt` are one name. */
const spelling = (name: string): string => name.replace(/[-_]/g, "").toLowerCase();

export function createCatalog<Context>(
  builtIn: readonly Tool<Context>[],
  upstream?: UpstreamTools<Context>,
): Catalog<Context> {
  const byName = new Map(
    builtIn.flatMap((tool) => [tool.name, ...tool.aliases].map((name) => [spelling(name), tool] as const)),
  );
  let listed = { upstream: undefined as readonly Tool<Context>[] | undefined, all: builtIn };
  return {
    builtIn,
    list() {
      const current = upstream?.list();
      if (current !== listed.upstream) listed = { upstream: current, all: [...builtIn, ...(current ?? [])] };
      return listed.all;
    },
    settled: async (signal) => upstream?.settled(signal),
    async resolve(name, signal) {
      if (upstream && name.startsWith("mcp.")) return upstream.resolve(name, signal);
      const tool = byName.get(spelling(name));
      if (tool) return tool;
      const names = builtIn.map((known) => known.name);
      throw new ToolError(
        "not_found",
        `No tool is named ${name}.`,
        `${didYouMean(name, names)}Look with searchTools({query}).`,
      );
    },
  };
}
