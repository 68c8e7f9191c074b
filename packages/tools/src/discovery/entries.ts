import { type Catalog, type Declarable, refusal, signatureOf, spellingOf, type Tool } from "@spangate/core";
import type { ToolContext } from "../context.ts";
import { asRunCall } from "../programs/input.ts";
import { listLatestPrograms } from "../programs/saved.ts";

export interface DiscoveryContext extends ToolContext {
  readonly catalog: Catalog<never>;
  /** Lets discovery say which servers' tools it could not see. */
  readonly upstreams?: { status(): readonly { readonly name: string; readonly state: string }[] };
}

/** Something that a program can call: a tool, or a saved program. */
export interface Entry {
  /** Changes whenever a saved program's text does. */
  readonly id: string;
  /** How it is shown, and asked for again. */
  readonly label: string;
  readonly names: readonly string[];
  readonly declared: Declarable;
  /** The tool that the policy judges. */
  readonly tool: Tool<never>;
}

export const isUpstream = (entry: Entry): boolean => entry.declared.name.startsWith("mcp.");
export const isSaved = (entry: Entry): boolean => entry.declared !== entry.tool;

export function toolEntry(tool: Tool<never>): Entry {
  const label = spellingOf(tool);
  return { id: tool.name, label, names: [tool.name, ...tool.aliases, label], declared: tool, tool };
}

export async function savedEntries(context: DiscoveryContext): Promise<Entry[]> {
  const tool = context.catalog.builtIn.find(({ name }) => name === "runSavedProgram");
  if (!tool) return [];
  return (await listLatestPrograms(context)).map((program) => ({
    id: `saved ${program.id} ${program.created_at}`,
    label: program.name,
    names: [program.name],
    declared: asRunCall(program),
    tool,
  }));
}

export function isOpenTo(context: DiscoveryContext, entry: Entry): boolean {
  return refusal(entry.tool, context) === undefined;
}

/** The catalog, once upstream servers have had their chance to connect. */
export async function currentTools({ catalog, caller, signal }: DiscoveryContext): Promise<readonly Tool<never>[]> {
  if (caller.projects !== null) return catalog.builtIn;
  await catalog.settled(signal);
  return catalog.list();
}

export function declare(context: DiscoveryContext, entry: Entry, detail: "brief" | "full"): string {
  const asks = context.policy.verdict(entry.tool) === "ask";
  return signatureOf(entry.declared, detail) + (asks ? " // waits for a person's approval" : "");
}

export function unreachableServers({ upstreams, caller }: DiscoveryContext): string[] {
  const missing = upstreams?.status().filter(({ state }) => state !== "ready" && state !== "disabled") ?? [];
  if (caller.projects !== null || missing.length === 0) return [];
  return [
    `// Not connected, so tools may be missing: ${missing.map(({ name, state }) => `${name} (${state})`).join(", ")}`,
  ];
}
