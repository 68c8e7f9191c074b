import { type Call, type MountedTool, nearest, spellingOf, type Tool, ToolError } from "@spangate/core";
import type { ServerConfig } from "../config.ts";
import { spellingsOf } from "../names.ts";
import type { Upstream } from "../upstream.ts";
import { type Callable, callableOf, RAW_SUFFIX } from "./call.ts";
import type { ListedTool } from "./listing.ts";
import { listResourcesTool, readResourceTool } from "./resources.ts";

interface Server {
  readonly name: string;
  readonly spellings: readonly string[];
  readonly config: ServerConfig;
  readonly send: Upstream["send"];
}

interface Offer {
  readonly tools: readonly ListedTool[];
  readonly hasResources: boolean;
}

/** One server's tools, as they stand under `mcp.server`. */
export interface Mount {
  readonly tools: readonly Tool<Call>[];
  find(member: string): Tool<Call> | undefined;
  refuse(member: string): never;
}

/** Each with the name that it takes when one of the server's own tools has the first. */
const resourceTools = [
  ["listResources", "resources/list", listResourcesTool],
  ["readResource", "resources/read", readResourceTool],
] as const;

function callablesOf({ name, send }: Server, { tools, hasResources }: Offer): Map<string, Callable> {
  const callables = new Map(tools.map((tool) => [tool.name, callableOf(`mcp.${name}.${tool.name}`, tool, send)]));
  const taken = new Set([...spellingsOf([...callables.keys()]).values()].flat());
  for (const [usual, spare, define] of hasResources ? resourceTools : []) {
    const member = [usual, spare].find((candidate) => !taken.has(candidate));
    if (member) callables.set(member, { tool: define(`mcp.${name}.${member}`, send) });
  }
  return callables;
}

export function mountTools(server: Server, offer: Offer): Mount {
  const { includeTools, excludeTools } = server.config;
  const callables = callablesOf(server, offer);
  const spellings = spellingsOf([...callables.keys()]);
  const mounted = new Map<string, Tool<Call>>();
  const rawForms = new Map<string, Tool<Call>>();
  const tools: Tool<Call>[] = [];
  for (const [exact, { tool, raw }] of callables) {
    if (excludeTools.includes(exact) || includeTools?.includes(exact) === false) continue;
    const members = spellings.get(exact) ?? [];
    const paths = server.spellings.flatMap((spelling) => members.map((member) => [spelling, member] as const));
    const aliases = paths.slice(1).map((path) => `mcp.${path.join(".")}`);
    const placed = (form: Tool<Call>): MountedTool<Call> => ({ ...form, aliases, paths });
    const [plain, whole] = [placed(tool), raw && placed(raw)];
    tools.push(plain);
    for (const member of members) {
      mounted.set(member, plain);
      if (whole) rawForms.set(member + RAW_SUFFIX, whole);
    }
  }
  return {
    tools,
    find: (member) => mounted.get(member) ?? rawForms.get(member),
    refuse(member) {
      const near = nearest(member, callables.keys()).flatMap((name) => mounted.get(name) ?? []);
      const guess = near.length > 0 ? `Did you mean ${near.map(spellingOf).join(" or ")}? ` : "";
      throw new ToolError(
        "not_found",
        `The server ${server.name} has no tool named ${member}.`,
        `${guess}Look with searchTools({query}).`,
      );
    },
  };
}
