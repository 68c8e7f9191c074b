import { column, type Tables } from "../table.ts";

const { id, integer, text, now, json } = column;

type JsonObject = Record<string, unknown>;

const prompts = { area: "prompts", origin: "phoenix" } as const;

export const promptsTables = {
  prompts: {
    ...prompts,
    note: "A named template. Its latest version has the highest prompt_versions.id.",
    columns: {
      id: id(),
      source_prompt_id: integer("prompts.id of the prompt that it was cloned from").nullable(),
      name: text(),
      description: text().nullable(),
      metadata: json<JsonObject>().defaulted(),
      created_at: now(),
      updated_at: now(),
    },
  },
  prompt_versions: {
    ...prompts,
    note: "One version of a prompt, which never changes.",
    columns: {
      id: id(),
      prompt_id: integer("prompts.id"),
      description: text().nullable(),
      user_id: integer().nullable(),
      template_type: text<"CHAT" | "STR">("CHAT or STR"),
      template_format: text<"MUSTACHE" | "F_STRING" | "NONE">("MUSTACHE, F_STRING or NONE"),
      template: json<JsonObject>("{type: 'chat', messages: [{role, content}]}"),
      invocation_parameters: json<JsonObject>("{type: 'openai', openai: {temperature, …}}"),
      tools: json<JsonObject>().nullable(),
      response_format: json<JsonObject>().nullable(),
      model_provider: text(),
      model_name: text(),
      metadata: json<JsonObject>().defaulted(),
      created_at: now(),
      custom_provider_id: integer().nullable(),
    },
  },
  prompt_version_tags: {
    ...prompts,
    note: "A name, such as production, for one version of a prompt.",
    columns: {
      id: id(),
      name: text(),
      description: text().nullable(),
      prompt_id: integer("prompts.id"),
      prompt_version_id: integer("prompt_versions.id"),
      user_id: integer().nullable(),
    },
  },
} satisfies Tables;
