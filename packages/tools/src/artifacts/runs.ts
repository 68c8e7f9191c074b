import { type ErrorBody, type JsonText, type Limits, ToolError, toValue } from "@spangate/core";
import type { JobKind, RunningJob, StateDb } from "@spangate/models";
import { json, type Time, time } from "@spangate/store";
import { z } from "zod";
import { storedText } from "../records/storable.ts";
import type { AgentServices } from "./context.ts";
import { type Document, documentFields, toDocument } from "./document.ts";
import { insertArtifact, removeExpired } from "./records.ts";

/** Fixed when the agent is invoked, so that a later version cannot change the run. */
export interface AgentPlan {
  readonly code: string;
  readonly input: unknown;
  /** Whether it is known to change nothing, so that an interrupted run can start again. */
  readonly repeatable: boolean;
  readonly formats: readonly string[];
}

const MOST_ERRORS = 100;
const LEAST_RUN_LIFE_MS = 90 * 24 * 3_600_000;

const agentValue = z.object({
  ...documentFields,
  errors: z.array(storedText.max(2000)).max(MOST_ERRORS).default([]),
});

/** A run is kept as long as its artifact, and at least for `LEAST_RUN_LIFE_MS`. */
export function runExpiry(document?: Document): Time | null {
  const least = time(new Date(Date.now() + LEAST_RUN_LIFE_MS));
  if (!document) return least;
  return document.expires_at && (document.expires_at.iso > least.iso ? document.expires_at : least);
}

function outcomeOf(
  result: JsonText,
  { formats }: AgentPlan,
  limits: Limits,
): { document: Document; errors: ErrorBody[] } {
  const value = toValue(result);
  const parsed = agentValue.safeParse(typeof value === "string" ? { content: value } : value);
  if (!parsed.success) {
    throw new ToolError(
      "invalid_input",
      `The agent did not return a document. ${z.prettifyError(parsed.error)}`,
      "Return HTML or Markdown as a string, or {content, artifact_type?, title?, errors?}.",
    );
  }
  const document = toDocument(parsed.data, limits);
  const missing = formats.filter((format) => format !== document.artifact_type);
  const messages = [
    ...parsed.data.errors,
    ...missing.map((format) => `It made ${document.artifact_type}, and no ${format}.`),
  ];
  return { document, errors: messages.map((message) => ({ code: "runtime", message })) };
}

async function finishRun(transaction: StateDb, id: string, errors: ErrorBody[], document?: Document): Promise<void> {
  const status = !document ? "failed" : errors.length > 0 ? "partially_failed" : "succeeded";
  const run = await transaction
    .updateTable("agent_runs")
    .set({ status, errors: json(errors), finished_at: time(), expires_at: runExpiry(document) })
    .where("id", "=", id)
    .where("finished_at", "is", null)
    .returning("owner_id")
    .executeTakeFirst();
  if (run && document) await insertArtifact(transaction, { ...run, run_id: id, source: "agent" }, document);
}

async function runAgent({ store, limits, runAs }: AgentServices, job: RunningJob<AgentPlan>): Promise<unknown> {
  const { id, caller, signal, input: plan } = job;
  const db = store.state;
  const run = await db.selectFrom("agent_runs").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  if (run.finished_at) return { run_id: id };
  if (run.started_at && !plan.repeatable) {
    throw new ToolError(
      "unavailable",
      "The server stopped during this run. It was not started again, since some of its calls may have taken effect.",
      "Invoke the agent again.",
    );
  }
  await db
    .updateTable("agent_runs")
    .set({ status: "running", started_at: time() })
    .where("id", "=", id)
    .where("finished_at", "is", null)
    .execute();
  const { document, errors } = outcomeOf(
    await runAs(caller, { code: plan.code, input: plan.input, signal }),
    plan,
    limits,
  );
  await db.transaction().execute((transaction) => finishRun(transaction, id, errors, document));
  return { run_id: id };
}

/** The kind of job that `invokeAgent` submits. A run has its job's id. */
export function agentJobs(services: AgentServices): JobKind[] {
  return [
    {
      name: "agent",
      // Each holds a sandbox worker for minutes, and programs that someone is waiting for need the rest.
      mostRunning: Math.ceil(services.limits.programWorkers / 4),
      run: (job: RunningJob<AgentPlan>) => runAgent(services, job),
      failed: (transaction, id, error) => finishRun(transaction, id, [error]),
      tidy: () => removeExpired(services.store.state),
    },
  ];
}
