import { defineTool } from "@spangate/core";
import { type Job, jobStatuses } from "@spangate/models";
import { z } from "zod";
import { storedName } from "../records/storable.ts";
import type { EvaluationContext } from "./context.ts";
import { errorOutput, waitInput } from "./inputs.ts";

const jobOutput = z.object({
  job_id: z.string(),
  kind: z.string(),
  status: z.enum(jobStatuses),
  result: z.unknown().optional().describe("When complete: the record that the matching get tool gives"),
  error: errorOutput.optional().describe("When failed or cancelled"),
});

const showJob = ({ id, kind, status, result, error }: Job): z.output<typeof jobOutput> => ({
  job_id: id,
  kind,
  status,
  result: result ?? undefined,
  error: error ?? undefined,
});

const pollJob = defineTool({
  name: "pollJob",
  summary: "Get a job's status, and its result once it is complete. With wait_ms, wait for it to finish.",
  effect: "read",
  projectScoped: true,
  input: z.strictObject({
    job_id: storedName,
    wait_ms: waitInput,
  }),
  output: jobOutput,
  run: async ({ job_id, wait_ms }, { jobs, caller, signal }: EvaluationContext) =>
    showJob(await jobs.get(job_id, { caller, waitMs: wait_ms, signal })),
});

const cancelJob = defineTool({
  name: "cancelJob",
  summary: "Stop a job that is pending or running. A finished job stays as it is.",
  effect: "write",
  projectScoped: true,
  input: z.strictObject({ job_id: storedName }),
  output: jobOutput,
  run: async ({ job_id }, { jobs, caller }: EvaluationContext) => showJob(await jobs.cancel(job_id, caller)),
});

export const jobTools = [pollJob, cancelJob];
