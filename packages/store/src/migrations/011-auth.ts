import { references, type Schema, withDefault } from "../migration.ts";

export async function up({ createTable }: Schema): Promise<void> {
  const rights = { id: "text", name: "text", role: "text", projects: "json?", created_at: "now" } as const;
  await createTable(
    "api_keys",
    { ...rights, digest: "text", expires_at: "time?", revoked_at: "time?" },
    { primaryKey: ["id"], unique: [["digest"]] },
  );
  await createTable(
    "users",
    { ...rights, password_hash: "text", disabled: withDefault("boolean", false) },
    { primaryKey: ["id"], unique: [["name"]] },
  );
  await createTable(
    "browser_sessions",
    { digest: "text", user_id: references("users", "cascade", "text"), expires_at: "time" },
    { primaryKey: ["digest"], indexes: [["user_id"], ["expires_at"]] },
  );
  await createTable(
    "oauth_records",
    {
      id: "id",
      model: "text",
      digest: "text",
      payload: "text",
      grant_id: "text?",
      user_id: "text?",
      anonymous: "boolean",
      consumed: withDefault("boolean", false),
      expires_at: "time?",
    },
    {
      unique: [["model", "digest"]],
      indexes: [["grant_id"], ["user_id"], ["expires_at"], ["model", "anonymous", "id"]],
    },
  );
  await createTable("auth_secrets", { name: "text", value: "text" }, { primaryKey: ["name"] });
  await createTable(
    "auth_attempts",
    { digest: "text", count: "integer", expires_at: "time" },
    { primaryKey: ["digest"], indexes: [["expires_at"]] },
  );
}
