import { fork } from "node:child_process";
import { once } from "node:events";
import { distPath, type ErrorBody, localCaller, ToolError } from "@spangate/core";
import type { Store } from "@spangate/store";
import type { ThreadData } from "../ingest/protocol.ts";
import type { SpanWriter } from "../writer/span-writer.ts";
import { generateTraces } from "./generate.ts";

/** What `loadDemo` generates. */
export const demoOptions = { seed: 1, spans: 3624, project: "demo" } as const;

const description = "Synthetic traces of a made-up support agent. No model was called, and no person wrote the labels.";

/** Adds the project `demo`, unless it is there already. */
export async function loadDemo(store: Store, writer: SpanWriter): Promise<void> {
  const { project } = demoOptions;
  const known = await findProject(store);
  if (known?.description === description) return;
  const db = store.writable();
  const traces = [...generateTraces(demoOptions)];
  const spans = traces.flatMap((trace) => trace.spans);
  if (known) await refuseOtherTraces(store, known.id, [...new Set(spans.map((span) => span.traceId))]);
  await writer.write(spans, { project, caller: localCaller });
  await writer.annotate(
    traces.flatMap((trace) => trace.annotations),
    { caller: localCaller },
  );
  await store.refreshStatistics();
  // The description comes last and marks the load as whole, so one that was interrupted is finished by the next.
  await db.updateTable("projects").set({ description }).where("name", "=", project).execute();
}

/** `loadDemo` for a server, which would stay some 150 MB larger if it did the work itself, even in a thread. */
export async function loadDemoApart(store: Store, options: Omit<ThreadData, "location">): Promise<void> {
  if ((await findProject(store))?.description === description) return;
  const child = fork(distPath("demo.worker.js"), { execArgv: [], stdio: ["ignore", "ignore", "inherit", "ipc"] });
  let failure: ErrorBody | undefined;
  child.on("message", (error: ErrorBody) => {
    failure = error;
  });
  child.send({ ...options, location: store.location } satisfies ThreadData);
  const [status] = await once(child, "close");
  if (failure) throw new ToolError(failure.code, failure.message, failure.hint);
  if (status !== 0)
    throw new ToolError("unavailable", "Loading the demo was interrupted.", "Start again to finish it.");
}

function findProject(store: Store): Promise<{ id: number; description: string | null } | undefined> {
  return store.db
    .selectFrom("projects")
    .select(["id", "description"])
    .where("name", "=", demoOptions.project)
    .executeTakeFirst();
}

async function refuseOtherTraces(store: Store, projectRowid: number, traceIds: string[]): Promise<void> {
  const traces = store.db.selectFrom("traces").select("id").where("project_rowid", "=", projectRowid).limit(1);
  const [own, other] = await Promise.all([
    traces.where("trace_id", "in", traceIds).executeTakeFirst(),
    traces.where("trace_id", "not in", traceIds).executeTakeFirst(),
  ]);
  if (own || !other) return;
  throw new ToolError(
    "conflict",
    "This store has a project named demo with traces of its own, and synthetic ones would mix with them.",
    "Leave out --db to keep the demo in a store of its own.",
  );
}
