import { createHash } from "node:crypto";
import type { Tool as McpTool } from "@modelcontextprotocol/server";
import { type Caller, onlyReads, refusal, type Tool } from "@spangate/core";
import type { App } from "../app.ts";
import { runOrResume } from "../runs/run-input.ts";
import type { RunState } from "../runs/runs.ts";
import { describeRunProgram, instructions } from "./description.ts";

/** The MCP tools of one `--mode`. */
export interface Surface {
  readonly mode: "code" | "direct";
  readonly instructions: string;
  /** The tool that takes `{resume}`. */
  readonly resumeTool: string;
  readonly budgetBytes: number;
  list(caller: Caller): Promise<McpTool[]>;
  /** Undefined when there is no such tool. */
  call(name: string, input: unknown, caller: Caller, signal: AbortSignal): Promise<RunState | undefined>;
}

const resume = { type: "string", description: "Handle of a run that waits for approval" };

function codeSurface(app: App): Surface {
  const { limits, policy } = app;
  const servers = Object.keys(app.config.mcpServers);
  return {
    mode: "code",
    instructions,
    resumeTool: "run_program",
    budgetBytes: limits.shownBytes,
    list: async (caller) => [
      {
        name: "run_program",
        description: describeRunProgram(app.store.catalog, caller.projects === null ? servers : [], limits.shownBytes),
        inputSchema: {
          type: "object",
          properties: {
            code: { type: "string" },
            timeout_ms: { type: "integer", default: limits.programTimeoutMs, maximum: limits.programMaxTimeoutMs },
            resume,
          },
        },
        annotations: { readOnlyHint: onlyReads({ caller, policy }) },
      },
    ],
    call: async (name, input, caller, signal) =>
      name === "run_program" ? runOrResume(app, input, "mcp", caller, signal) : undefined,
  };
}

/** Clients give up on a listing after 5 seconds. */
const UPSTREAM_WAIT_MS = 3000;

function directSurface(app: App): Surface {
  const { catalog, policy } = app;
  const tools = async (caller: Caller): Promise<Tool<never>[]> => {
    await catalog.settled(AbortSignal.timeout(UPSTREAM_WAIT_MS)).catch(() => undefined);
    return catalog.list().filter((tool) => !refusal(tool, { caller, policy }));
  };
  return {
    mode: "direct",
    instructions:
      "Spangate holds LLM traces, annotations, prompts, datasets, experiments and evaluations, and fronts other MCP servers.",
    resumeTool: "resumeCall",
    // With no program to load a handle into, a result is shown whole, and each tool's own `limit` sizes it.
    budgetBytes: Number.POSITIVE_INFINITY,
    async list(caller) {
      const listed = (await tools(caller)).map(
        (tool): McpTool => ({
          name: directName(tool.name),
          description: tool.summary,
          inputSchema: { ...tool.inputSchema, $schema: undefined, type: "object" } as McpTool["inputSchema"],
          annotations: {
            readOnlyHint: tool.effect === "read",
            destructiveHint: tool.effect === "delete" || tool.effect === "external",
          },
        }),
      );
      if (onlyReads({ caller, policy })) return listed;
      const inputSchema = { type: "object" as const, properties: { resume }, required: ["resume"] };
      return [
        ...listed,
        {
          name: "resumeCall",
          description: "Get the result of a call that waited for a person's approval.",
          inputSchema,
        },
      ];
    },
    async call(name, input, caller, signal) {
      if (name === "resumeCall") return app.runs.resume(String(Reflect.get(Object(input), "resume")), caller, signal);
      const known = name.startsWith("mcp_") ? await tools(caller) : catalog.builtIn;
      const tool = known.find((candidate) => directName(candidate.name) === name);
      return tool && app.runCall({ name: tool.name, input, via: "mcp", caller, signal, mayPause: true });
    },
  };
}

/** Leaves room for the prefix that clients add before they cut a name at 63 characters. */
const MOST_NAME_CHARACTERS = 48;

/** Clients take only letters, digits and underscores. A name that would lose more than its dots gets a hash, so that no two meet. */
function directName(name: string): string {
  const plain = name.replace(/\W/g, "_");
  if (/^(mcp\.[a-z\d]+\.)?\w+$/i.test(name) && plain.length <= MOST_NAME_CHARACTERS) return plain;
  return `${plain.slice(0, MOST_NAME_CHARACTERS - 7)}_${createHash("sha256").update(name).digest("hex").slice(0, 6)}`;
}

export const surfaces = { code: codeSurface, direct: directSurface };
