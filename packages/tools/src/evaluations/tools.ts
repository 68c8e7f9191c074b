import type { JobKind, RunningJob } from "@spangate/models";
import { comparisonTools } from "./comparisons.ts";
import type { EvaluationServices } from "./context.ts";
import { type ExperimentPlan, runExperimentPlan } from "./experiment-job.ts";
import { jobTools } from "./jobs.ts";
import { listModels } from "./list-models.ts";
import { rubricTools } from "./rubrics.ts";
import { runExperiment } from "./run-experiment.ts";
import { runPlan } from "./run-job.ts";
import type { RunPlan } from "./run-plan.ts";
import { fireDueSuites } from "./schedules.ts";
import { suiteRunTools } from "./suite-runs.ts";
import { suiteTools } from "./suites.ts";

export type * from "./context.ts";

export const evaluationTools = [
  listModels,
  ...jobTools,
  ...comparisonTools,
  ...rubricTools,
  runExperiment,
  ...suiteTools,
  ...suiteRunTools,
];

/** The kinds of job that these tools submit. */
export function evaluationJobs(services: EvaluationServices): JobKind[] {
  const run = (job: RunningJob<RunPlan>): Promise<unknown> => runPlan(services, job);
  return [
    { name: "comparison", run },
    { name: "evaluation", run },
    { name: "benchmark", run, fireSchedules: (...slot) => fireDueSuites(services, ...slot) },
    { name: "experiment", run: (job: RunningJob<ExperimentPlan>) => runExperimentPlan(services, job) },
  ];
}
