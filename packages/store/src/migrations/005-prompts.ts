import { references, type Schema, withDefault } from "../migration.ts";

export async function up({ createTable }: Schema): Promise<void> {
  await createTable(
    "prompts",
    {
      id: "id",
      source_prompt_id: references("prompts", "set null"),
      name: "text",
      description: "text?",
      metadata: withDefault("json", "{}"),
      created_at: "now",
      updated_at: "now",
    },
    { unique: [["name"]], indexes: [["source_prompt_id"]] },
  );
  await createTable(
    "prompt_versions",
    {
      id: "id",
      prompt_id: references("prompts"),
      description: "text?",
      user_id: "integer?",
      template_type: "text",
      template_format: "text",
      template: "json",
      invocation_parameters: "json",
      tools: "json?",
      response_format: "json?",
      model_provider: "text",
      model_name: "text",
      metadata: withDefault("json", "{}"),
      created_at: "now",
      custom_provider_id: "integer?",
    },
    { indexes: [["prompt_id", "id"]] },
  );
  await createTable(
    "prompt_version_tags",
    {
      id: "id",
      name: "text",
      description: "text?",
      prompt_id: references("prompts"),
      prompt_version_id: references("prompt_versions"),
      user_id: "integer?",
    },
    { unique: [["prompt_id", "name"]], indexes: [["prompt_version_id"]] },
  );
}
