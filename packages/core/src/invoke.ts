import type { Role } from "./caller.ts";
import type { Catalog } from "./catalog.ts";
import { publicError, ToolError } from "./errors.ts";
import type { Effect } from "./policy.ts";
import type { Call, Tool } from "./tool.ts";

const effectsOfRole: Record<Role, readonly Effect[]> = {
  ingest: [],
  viewer: ["read"],
  member: ["read", "write", "spend", "delete", "external"],
  admin: ["read", "write", "spend", "delete", "external"],
};

type Rights = Pick<Call, "caller" | "policy">;

/** Whether nothing that this caller can do here changes anything. */
export function onlyReads({ caller, policy }: Rights): boolean {
  return policy.readOnly || effectsOfRole[caller.role].every((effect) => effect === "read");
}

/** Why this caller may not call the tool, if so. Discovery hides what this refuses. */
export function refusal(tool: Tool<never>, { caller, policy }: Rights): string | undefined {
  if (!effectsOfRole[caller.role].includes(tool.effect)) {
    return `${tool.name} has the effect "${tool.effect}", which the ${caller.role} role does not allow.`;
  }
  if (policy.readOnly && tool.effect !== "read") {
    return `${tool.name} has the effect "${tool.effect}", and this server runs with --read-only.`;
  }
  if (caller.projects !== null && !tool.projectScoped) {
    return `${tool.name} is not tied to a project, and this caller is limited to some projects.`;
  }
  if (policy.verdict(tool) === "deny") return `The policy in the config denies ${tool.name}.`;
  return undefined;
}

export interface InvokeHooks {
  /** Runs once the call is known to be allowed and well formed, before a person is asked. May throw to stop it. */
  admitted?(tool: Tool<never>): Promise<void> | void;
  /** Runs as the tool starts: from here on, its effect may have happened. */
  started?(tool: Tool<never>): Promise<void> | void;
}

/** The one way to call a tool. It throws only `ToolError`. The result may be a `JsonText`. */
export async function invoke<Context extends Call>(
  catalog: Catalog<Context>,
  name: string,
  input: unknown,
  context: Context,
  hooks: InvokeHooks = {},
): Promise<unknown> {
  try {
    if (context.caller.projects !== null && name.startsWith("mcp.")) {
      throw new ToolError("forbidden", "Upstream tools are closed to a caller that is limited to some projects.");
    }
    const tool = await catalog.resolve(name, context.signal);
    const reason = refusal(tool, context);
    if (reason) throw new ToolError("forbidden", reason, "Only the person who runs this server can change that.");
    const call = tool.prepare(input);
    await hooks.admitted?.(tool);
    if (context.policy.verdict(tool) === "ask") await askPerson(tool, input, context);
    context.signal.throwIfAborted();
    await hooks.started?.(tool);
    return await call(context);
  } catch (error) {
    throw publicError(error, context.log);
  }
}

async function askPerson(tool: Tool<never>, input: unknown, { approve, signal }: Call): Promise<void> {
  if (!approve) {
    throw new ToolError(
      "denied",
      `${tool.name} needs a person's approval, and nobody can be asked here.`,
      `To run it unasked, add "policy": {"${tool.name}": "allow"} to the config.`,
    );
  }
  await approve({ tool: tool.name, effect: tool.effect, input }, signal);
}
