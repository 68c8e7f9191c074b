import { defineTool, isObject } from "@spangate/core";
import { json, time } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { newName } from "../records/identify.ts";
import { type JsonObject, storable, storedName, storedObject, storedText } from "../records/storable.ts";
import { latestVersion, type PromptVersion, shownVersion, showVersion } from "./find.ts";
import { checkTemplate, type PromptTemplate, promptMessage, promptTemplate, templateFormat } from "./template.ts";

const upsertInput = z.strictObject({
  name: newName("Prompt"),
  template: storable(
    z.union([z.string().min(1), z.array(promptMessage).min(1), promptTemplate], {
      error: ({ input }) => templateFault(input),
    }),
  ).describe("A string is one user message"),
  template_format: templateFormat.optional().describe("At first MUSTACHE"),
  description: storedText.optional(),
  version_description: storedText.optional().describe("Default: description"),
  model_provider: z
    .enum(["OPENAI", "AZURE_OPENAI", "ANTHROPIC", "GOOGLE", "DEEPSEEK", "XAI", "OLLAMA", "AWS"])
    .optional()
    .describe("At first OPENAI"),
  model_name: storedName.optional().describe("At first gpt-4"),
  temperature: z.number().min(0).max(2).optional().describe("At first 0.7"),
  invocation_parameters: storedObject.optional().describe("All the model's settings, e.g. {max_tokens: 200}"),
  tools: storedObject.nullish(),
  response_format: storedObject.nullish(),
  metadata: storedObject.optional().describe("Of this version"),
});
type UpsertInput = z.output<typeof upsertInput>;

/** zod says only "Invalid input" of a union, which would not name the wrong message. */
function templateFault(template: unknown): string {
  const messages = isObject(template) ? template.messages : template;
  const issue = Array.isArray(messages) ? z.array(promptMessage).safeParse(messages).error?.issues[0] : undefined;
  return issue
    ? `message ${z.core.toDotPath(issue.path)}: ${issue.message}`
    : "Expected a string or a list of {role, content}";
}

function toTemplate(template: UpsertInput["template"]): PromptTemplate {
  if (typeof template === "string") return { type: "chat", messages: [{ role: "user", content: template }] };
  return Array.isArray(template) ? { type: "chat", messages: template } : template;
}

/** Settings are stored under their provider's name: `{type: "openai", openai: {…}}`. */
export function providerSettings(parameters: JsonObject): JsonObject {
  const nested = typeof parameters.type === "string" ? parameters[parameters.type] : undefined;
  return isObject(nested) ? nested : parameters;
}

function invocationParameters(input: UpsertInput, provider: string, previous?: PromptVersion): JsonObject {
  const type = provider.toLowerCase();
  const settings = providerSettings(
    input.invocation_parameters ?? previous?.invocation_parameters ?? { temperature: 0.7 },
  );
  // Anthropic's API refuses a request without max_tokens.
  const required = provider === "ANTHROPIC" ? { max_tokens: 1000 } : {};
  return { type, [type]: { ...required, ...settings, temperature: input.temperature ?? settings.temperature } };
}

export const upsertPrompt = defineTool({
  name: "upsertPrompt",
  summary:
    "Create a prompt, or add a version to it. Settings that are left out carry over from its latest version; a first version has OPENAI, gpt-4 and temperature 0.7.",
  effect: "write",
  input: upsertInput,
  output: shownVersion.extend({ name: z.string(), message: z.string() }),
  run: async (input, { store }: ToolContext) =>
    store
      .writable()
      .transaction()
      .execute(async (db) => {
        const { name, description } = input;
        // The upsert locks the prompt's row, so racing writers add their versions one after the other.
        const prompt = await db
          .insertInto("prompts")
          .values({ name, description })
          .onConflict((row) => row.column("name").doUpdateSet({ description, updated_at: time() }))
          .returning("id")
          .executeTakeFirstOrThrow();
        const latest = await latestVersion(db, prompt.id);
        const provider = input.model_provider ?? latest?.model_provider ?? "OPENAI";
        const sameProvider = latest?.model_provider === provider ? latest : undefined;
        const { tools = latest?.tools, response_format = latest?.response_format } = input;
        const template = toTemplate(input.template);
        const template_format = input.template_format ?? latest?.template_format ?? "MUSTACHE";
        checkTemplate({ template, template_format });
        const version = await db
          .insertInto("prompt_versions")
          .values({
            prompt_id: prompt.id,
            description: input.version_description ?? description,
            template: json(template),
            template_type: template.type === "chat" ? "CHAT" : "STR",
            template_format,
            model_provider: provider,
            model_name: input.model_name ?? sameProvider?.model_name ?? "gpt-4",
            invocation_parameters: json(invocationParameters(input, provider, sameProvider)),
            tools: tools && json(tools),
            response_format: response_format && json(response_format),
            metadata: json(input.metadata ?? {}),
          })
          .returningAll()
          .executeTakeFirstOrThrow();
        const message = `Successfully ${latest ? "added a version to" : "created"} prompt "${name}"`;
        return { ...showVersion(version), name, message };
      }),
});
