import type { Server, ToolReply } from "./server.ts";

export const modes = ["retrieval", "sql", "code"] as const;
export type Mode = (typeof modes)[number];

export const modeTitles: Record<Mode, string> = { retrieval: "Retrieval", sql: "SQL", code: "Code" };

/** A mode lists only what a server of its kind would have, so that no unrelated definition is charged to it. */
const toolsOf: Record<Mode, readonly string[]> = {
  retrieval: [
    "listProjects",
    "getProject",
    "listTraces",
    "getTrace",
    "getSpans",
    "getSpanAnnotations",
    "listSessions",
    "getSession",
  ],
  sql: ["describeSqlSchema", "executeSql"],
  code: ["run_program"],
};

export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: Record<string, unknown>;
}

export interface Call {
  readonly name: string;
  readonly input: unknown;
}

/** A server as a model sees it in one mode. */
export interface Toolbox {
  readonly mode: Mode;
  readonly instructions: string;
  readonly tools: readonly ToolDefinition[];
  call(call: Call): Promise<ToolReply>;
}

export async function openToolbox(mode: Mode, server: Server): Promise<Toolbox> {
  const { tools } = await server.client.listTools();
  const names = toolsOf[mode];
  return {
    mode,
    instructions: server.client.getInstructions() ?? "",
    tools: tools
      .filter(({ name }) => names.includes(name))
      .map(({ name, description = "", inputSchema }) => ({ name, description, inputSchema })),
    async call({ name, input }) {
      if (!names.includes(name)) return { text: `There is no tool ${name}.`, isError: true };
      if (typeof input !== "object" || input === null)
        return { text: "The arguments are not a JSON object.", isError: true };
      return server.call(name, { ...input });
    },
  };
}
