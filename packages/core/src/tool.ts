import { z } from "zod";
import type { Caller } from "./caller.ts";
import type { Log } from "./errors.ts";
import { inputError } from "./input-error.ts";
import type { JsonText } from "./json-text.ts";
import type { Limits } from "./limits.ts";
import type { Effect, Policy } from "./policy.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface ApprovalRequest {
  readonly tool: string;
  readonly effect: Effect;
  readonly input: unknown;
}

/** What `invoke` needs to know about a call. Tools extend it with the services that they use. */
export interface Call {
  readonly caller: Caller;
  readonly signal: AbortSignal;
  readonly policy: Policy;
  readonly limits: Limits;
  readonly log: Log;
  /** Resolves once a person has approved, and throws `denied` otherwise. Absent where nobody can be asked. */
  readonly approve?: (request: ApprovalRequest, signal: AbortSignal) => Promise<void>;
}

/** Runs a program with the global `input` and gives its value. A failure throws. */
export type RunProgram = (program: { readonly code: string; readonly input?: unknown }) => Promise<JsonText>;

export interface Tool<Context> {
  /** `listPrompts`, or `mcp.server.exact-name` for an upstream tool. */
  readonly name: string;
  /** Other names that `callTool` and the policy know it by. */
  readonly aliases: readonly string[];
  readonly summary: string;
  readonly effect: Effect;
  /** Whether the tool keeps a caller within its projects. Every other tool is closed to a caller limited to some. */
  readonly projectScoped: boolean;
  /** Parameters that a program may also pass in order, as in `executeSql(sql, params)`. */
  readonly positional: readonly string[];
  readonly inputSchema: JsonSchema;
  readonly outputSchema: JsonSchema | undefined;
  /** Checks the input and returns the call, not yet started, so that nobody is asked to approve one that cannot run. */
  prepare(input: unknown): (context: Context) => Promise<unknown>;
}

export interface ToolDefinition<Context, Input extends z.ZodType, Output extends z.ZodType> {
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly summary: string;
  readonly effect: Effect;
  readonly projectScoped?: boolean;
  readonly positional?: readonly (keyof z.input<Input> & string)[];
  readonly input: Input;
  readonly output: Output;
  run(input: z.output<Input>, context: Context): Promise<z.output<Output> | JsonText>;
}

/** Declares a tool once. Its validation, declaration, MCP form and reference entry all derive from this. */
export function defineTool<Context, Input extends z.ZodType, Output extends z.ZodType>(
  definition: ToolDefinition<Context, Input, Output>,
): Tool<Context> {
  const { name, summary, effect, aliases = [], projectScoped = false, positional = [] } = definition;
  let inputSchema: JsonSchema | undefined;
  let outputSchema: JsonSchema | undefined;
  const tool: Tool<Context> = {
    name,
    aliases,
    summary,
    effect,
    projectScoped,
    positional,
    get inputSchema() {
      inputSchema ??= z.toJSONSchema(definition.input, { io: "input", unrepresentable: "any" });
      return inputSchema;
    },
    get outputSchema() {
      outputSchema ??= z.toJSONSchema(definition.output, { unrepresentable: "any" });
      return outputSchema;
    },
    prepare(input) {
      const parsed = definition.input.safeParse(input ?? {});
      if (!parsed.success) throw inputError(tool, parsed.error.issues);
      return (context) => definition.run(parsed.data, context);
    },
  };
  return tool;
}
