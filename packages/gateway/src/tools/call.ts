import {
  type CallToolResult,
  type Client,
  type Tool as McpTool,
  ProtocolError,
  type RequestOptions,
} from "@modelcontextprotocol/client";
import { type Call, inputError, type JsonSchema, messageOf, type Schema, type Tool, ToolError } from "@spangate/core";
import { z } from "zod";
import type { Upstream } from "../upstream.ts";
import type { ListedTool } from "./listing.ts";
import { inputValidatorFor, validatorFor } from "./validate.ts";
import { textOf, unwrap } from "./value.ts";

export const RAW_SUFFIX = "#raw";

export interface Callable {
  readonly tool: Tool<Call>;
  /** The same tool to the policy and the audit trail, but giving the whole MCP result. */
  readonly raw?: Tool<Call>;
}

const MOST_ERROR_CHARS = 4000;

const taskSchema = z.object({ task: z.object({ taskId: z.string() }) });
const taskResultSchema = z.looseObject({ content: z.array(z.looseObject({})).default([]) });

/** The 2025 protocol lets a tool insist on being run as a task, whose result is then waited for. */
async function callAsTask(client: Client, params: Schema, options: RequestOptions): Promise<CallToolResult> {
  const { task } = await client.request({ method: "tools/call", params: { ...params, task: {} } }, taskSchema, options);
  try {
    return (await client.request(
      { method: "tasks/result", params: task },
      taskResultSchema,
      options,
    )) as CallToolResult;
  } catch (error) {
    void Promise.allSettled([client.request({ method: "tasks/cancel", params: task }, z.unknown())]);
    // The task exists, so a failure to ask for its result must not pass for a call that was never sent.
    throw error instanceof ProtocolError ? error : new ToolError("unavailable", messageOf(error));
  }
}

function callTool(client: Client, listed: ListedTool, args: Schema, options: RequestOptions): Promise<CallToolResult> {
  const { name, inputSchema, execution } = listed;
  const params = { name, arguments: args };
  if (execution?.taskSupport === "required" && client.getProtocolEra() === "legacy") {
    return callAsTask(client, params, options);
  }
  // Told of the output schema, the SDK would refuse to call a tool whose schema is broken.
  return client.callTool(params, { ...options, toolDefinition: { name, inputSchema } as McpTool });
}

export function callableOf(name: string, listed: ListedTool, send: Upstream["send"]): Callable {
  const checkInput = inputValidatorFor(listed.inputSchema);
  const checkOutput = listed.outputSchema && validatorFor(listed.outputSchema);

  function prepareRaw(input: unknown): (context: Call) => Promise<CallToolResult> {
    const args = (input ?? {}) as Schema;
    const issues = checkInput(args);
    if (issues.length > 0) throw inputError(tool, issues);
    return async ({ signal }) => {
      const result = await send(tool, signal, (client, options) => callTool(client, listed, args, options));
      if (!result.isError) return result;
      const reason = textOf(result) || JSON.stringify(result.structuredContent) || "it gave no reason";
      throw new ToolError("upstream", `${name} failed: ${reason.slice(0, MOST_ERROR_CHARS)}`);
    };
  }

  function declaredValue(result: CallToolResult): unknown {
    const value = unwrap(result);
    const issue = checkOutput?.(value)[0];
    if (!issue) return value;
    const where = z.core.toDotPath(issue.path) || "the value";
    throw new ToolError(
      tool.effect === "read" ? "upstream" : "unavailable",
      `${name} ran, but its reply breaks its own output schema: ${where} ${issue.message}.`,
      `callTool(${JSON.stringify(name + RAW_SUFFIX)}, args) gives a reply unchecked.`,
    );
  }

  const tool: Tool<Call> = {
    name,
    aliases: [],
    summary: listed.description || listed.title || "",
    effect: listed.annotations?.readOnlyHint === true ? "read" : "external",
    projectScoped: false,
    positional: [],
    inputSchema: listed.inputSchema as JsonSchema,
    outputSchema: listed.outputSchema as JsonSchema | undefined,
    prepare(input) {
      const call = prepareRaw(input);
      return async (context) => declaredValue(await call(context));
    },
  };
  return { tool, raw: { ...tool, outputSchema: undefined, prepare: prepareRaw } };
}
