import { references, type Schema } from "../migration.ts";

export async function up({ createTable }: Schema): Promise<void> {
  await createTable(
    "agent_runs",
    {
      id: "text",
      agent_id: "text?",
      agent_version: "integer?",
      inputs: "json",
      status: "text",
      errors: "json",
      owner_id: "text",
      created_at: "time",
      started_at: "time?",
      finished_at: "time?",
      expires_at: "time?",
    },
    { primaryKey: ["id"], indexes: [["expires_at"], ["owner_id", "finished_at"]] },
  );
  await createTable(
    "artifacts",
    {
      serial: "id",
      id: "text",
      run_id: references("agent_runs", "cascade", "text"),
      source: "text",
      artifact_type: "text",
      title: "text?",
      content_type: "text",
      size_bytes: "integer",
      owner_id: "text",
      created_at: "time",
      expires_at: "time?",
    },
    {
      unique: [["id"], ["run_id"]],
      indexes: [["owner_id", "serial"], ["expires_at"]],
    },
  );
  await createTable(
    "artifact_contents",
    { artifact_id: references("artifacts", "cascade", "text"), content: "bytes" },
    { primaryKey: ["artifact_id"] },
  );
}
