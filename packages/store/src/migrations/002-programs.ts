import { references, type Schema } from "../migration.ts";

export async function up({ createTable }: Schema): Promise<void> {
  await createTable(
    "program_runs",
    {
      id: "text",
      caller_id: "text",
      caller: "text",
      via: "text",
      code: "text",
      outcome: "text",
      error_code: "text?",
      error_message: "text?",
      start_time: "time",
      latency_ms: "real",
      call_count: "integer",
      bytes_fetched: "integer",
      bytes_shown: "integer?",
    },
    { primaryKey: ["id"] },
  );
  await createTable(
    "program_calls",
    {
      run_id: references("program_runs", "cascade", "text"),
      position: "integer",
      caller_id: "text",
      tool: "text",
      effect: "text?",
      input: "text",
      outcome: "text",
      error_code: "text?",
      start_time: "time",
      latency_ms: "real",
      bytes_fetched: "integer",
    },
    { primaryKey: ["run_id", "position"] },
  );
  await createTable(
    "stored_results",
    { handle: "text", caller_id: "text", bytes: "integer", expires_at: "time", value: "text" },
    { primaryKey: ["handle"], indexes: [["expires_at", "bytes", "handle"]] },
  );
  await createTable(
    "held_runs",
    { id: "text", caller_id: "text", status: "text", heartbeat_at: "time", calls: "text", outcome: "text?" },
    { primaryKey: ["id"] },
  );
  await createTable(
    "approvals",
    {
      id: "text",
      run_id: "text",
      caller_id: "text",
      caller: "text",
      tool: "text",
      effect: "text",
      input: "text",
      status: "text",
      announced: "boolean",
      decided_by: "text?",
      created_at: "now",
    },
    { primaryKey: ["id"], indexes: [["status", "run_id"], ["created_at"]] },
  );
}
