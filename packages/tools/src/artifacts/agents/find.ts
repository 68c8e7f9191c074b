import { readFile } from "node:fs/promises";
import { didYouMean, distPath, ToolError } from "@spangate/core";
import type { ToolContext } from "../../context.ts";
import { findSavedProgram, listLatestPrograms, type SavedProgram } from "../../programs/saved.ts";

export interface Agent extends Pick<SavedProgram, "name" | "version" | "description" | "code" | "input_schema"> {
  readonly builtIn: boolean;
}

const isoTime = { type: "string", description: "ISO 8601" };

/** Each one's source is `NAME.program.ts` in this folder, which the build copies as it is. They only read. */
const shipped = [
  {
    name: "project-brief",
    version: 1,
    description: "An HTML report on a project's errors, latency and cost, with charts. It calls no model.",
    input_schema: {
      type: "object",
      properties: {
        project: { type: "string", description: "Its name or id" },
        start_time: isoTime,
        end_time: isoTime,
      },
      required: ["project"],
    },
  },
];

/** A saved program takes the place of a shipped agent of the same name. */
async function agentLoaders(context: ToolContext): Promise<Map<string, () => Promise<Agent>>> {
  const loaders = new Map<string, () => Promise<Agent>>();
  for (const agent of shipped) {
    const file = distPath(`${agent.name}.program.ts`);
    loaders.set(agent.name, async () => ({ ...agent, code: await readFile(file, "utf8"), builtIn: true }));
  }
  for (const { name } of await listLatestPrograms(context)) {
    loaders.set(name, async () => ({ ...(await findSavedProgram(context, name)), builtIn: false }));
  }
  return loaders;
}

export async function allAgents(context: ToolContext): Promise<Agent[]> {
  return Array.fromAsync((await agentLoaders(context)).values(), (load) => load());
}

export async function findAgent(context: ToolContext, id: string): Promise<Agent> {
  const loaders = await agentLoaders(context);
  const load = loaders.get(id);
  if (load) return load();
  throw new ToolError(
    "not_found",
    `No agent has the id ${id}.`,
    `${didYouMean(id, loaders.keys())}listAgents() shows them all.`,
  );
}
