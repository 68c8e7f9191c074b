import { references, type Schema } from "../migration.ts";

export async function up({ createTable, createIndex }: Schema): Promise<void> {
  await createTable(
    "jobs",
    {
      id: "text",
      kind: "text",
      status: "text",
      input: "json",
      result: "json?",
      error: "json?",
      owner_id: "text",
      caller: "json",
      made_by: "text?",
      runner: "text?",
      lease_until: "time?",
      crashes: "integer",
      created_at: "time",
      started_at: "time?",
      finished_at: "time?",
    },
    { primaryKey: ["id"] },
  );
  await createIndex("jobs", ["created_at"], { where: "finished_at is null" });
  await createIndex("jobs", ["finished_at"], { where: "finished_at is not null" });
  const job_id = references("jobs", "cascade", "text");
  await createTable("job_providers", { job_id, provider: "text" }, { primaryKey: ["job_id", "provider"] });
  await createTable("job_steps", { job_id, key: "text", value: "json" }, { primaryKey: ["job_id", "key"] });
  await createTable(
    "model_spend",
    { day: "text", spent_nano_usd: "integer", reserved_nano_usd: "integer", reserved_until: "time" },
    { primaryKey: ["day"] },
  );
}
