import type { Schema } from "../migration.ts";

export async function up({ createTable }: Schema): Promise<void> {
  await createTable("upstream_logins", { key: "text", login: "text", locked_until: "time?" }, { primaryKey: ["key"] });
  await createTable(
    "upstream_errors",
    { server: "text", message: "text", failed_at: "time" },
    { primaryKey: ["server"] },
  );
}
