import { ToolError } from "@spangate/core";
import { type Message, type ModelRef, type Params, paramsSchema } from "@spangate/models";
import type { Store } from "@spangate/store";
import { z } from "zod";
import { globalId } from "../global-id.ts";
import { findPromptVersion, type PromptVersion } from "../prompts/find.ts";
import { type PromptMessage, type Renderable, renderMessages } from "../prompts/template.ts";
import { providerSettings } from "../prompts/upsert.ts";
import type { JsonObject } from "../records/storable.ts";

const roles: Record<PromptMessage["role"], Message["role"] | undefined> = {
  system: "system",
  developer: "system",
  user: "user",
  assistant: "assistant",
  model: "assistant",
  ai: "assistant",
  tool: undefined,
};

const textOnly = (what: string): ToolError =>
  new ToolError(
    "invalid_input",
    `The prompt has ${what}, and only text can be sent to a model from here.`,
    "Call the model yourself, and record its answers with logExperimentRuns.",
  );

export function renderText(prompt: Renderable, variables: JsonObject): Message[] {
  return renderMessages(prompt, variables).map((message) => {
    const role = roles[message.role];
    if (!role) throw textOnly("a tool message");
    if (typeof message.content === "string") return { role, content: message.content };
    const other = message.content.find(({ type }) => type !== "text");
    if (other) throw textOnly(`a part of the type ${other.type}`);
    return { role, content: message.content.map(({ text }) => text).join("\n") };
  });
}

/** The prompt's system messages or, as a template saved from a plain string is a user message, else all of them. */
export async function findSystemPrompt(store: Store, identifier: string): Promise<{ id: string; text: string }> {
  const version = await findPromptVersion(store.db, { prompt_identifier: identifier });
  const { template, template_format } = version;
  const system = template.type === "chat" ? template.messages.filter(({ role }) => roles[role] === "system") : [];
  const wanted = system.length > 0 ? { type: "chat" as const, messages: system } : template;
  try {
    const messages = renderText({ template: wanted, template_format }, {});
    return { id: globalId("PromptVersion", version.id), text: messages.map(({ content }) => content).join("\n\n") };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    throw new ToolError(
      error.code,
      `system_prompt_id: ${error.message}`,
      "Use a prompt of plain text, with no variables.",
    );
  }
}

export interface PromptSettings {
  readonly model: ModelRef;
  readonly params: Params;
  readonly responseSchema?: JsonObject;
  /** The names of the settings that are not sent. */
  readonly ignored: readonly string[];
}

const paramNames = new Map<string, keyof Params>([
  ...paramsSchema.keyof().options.map((name) => [name, name] as const),
  ["max_completion_tokens", "max_tokens"],
  ["max_output_tokens", "max_tokens"],
]);

const responseFormat = z.object({ json_schema: z.object({ schema: z.record(z.string(), z.unknown()) }) });

export function settingsOf(version: PromptVersion): PromptSettings {
  if (version.tools) throw textOnly("tools");
  const provider = version.model_provider.toLowerCase();
  const settings = Object.entries(providerSettings(version.invocation_parameters)).map(([name, value]) => {
    const param = paramNames.get(name);
    return { name, sent: param && paramsSchema.safeParse({ [param]: value }).data };
  });
  const responseSchema = responseFormat.safeParse(version.response_format).data?.json_schema.schema;
  return {
    model: { provider: provider === "xai" ? "grok" : provider, model: version.model_name },
    params: Object.assign({}, ...settings.map(({ sent }) => sent)),
    responseSchema,
    ignored: [
      ...settings.flatMap(({ name, sent }) => (sent ? [] : [name])),
      ...(version.response_format && !responseSchema ? ["response_format"] : []),
    ],
  };
}
