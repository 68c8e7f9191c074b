import type { Schema } from "../migration.ts";

export async function up({ createTable }: Schema): Promise<void> {
  await createTable(
    "saved_programs",
    {
      id: "id",
      private_to: "text",
      name: "text",
      version: "integer",
      description: "text",
      code: "text",
      input_schema: "json?",
      created_by: "text",
      created_at: "now",
    },
    { unique: [["private_to", "name", "version"]] },
  );
}
