import type { Schema } from "../migration.ts";

export async function up({ createTable }: Schema): Promise<void> {
  await createTable(
    "copied_rows",
    { origin: "text", target_key: "text", source_digest: "text", target_digest: "text" },
    { primaryKey: ["origin"] },
  );
}
