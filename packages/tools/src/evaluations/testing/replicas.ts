import { defaultLimits } from "@spangate/core";
import { createModels, type JobsOptions, providersSchema, startJobs } from "@spangate/models";
import { localProvider, type ModelServer, type Script, startModelServer } from "@spangate/models/testing";
import type { Store } from "@spangate/store";
import { openTestStore, type TestBackend } from "@spangate/store/testing";
import { datasetTools } from "../../datasets/tools.ts";
import { experimentTools } from "../../experiments/tools.ts";
import { promptTools } from "../../prompts/tools.ts";
import { type TestTools, testCall, toolCaller } from "../../testing/index.ts";
import type { EvaluationContext, Retrieve } from "../context.ts";
import { evaluationJobs, evaluationTools } from "../tools.ts";

type Call = TestTools<EvaluationContext>["call"];

interface Options extends Partial<Pick<JobsOptions, "firesSchedules" | "leaseMs">> {
  readonly script?: Script;
  readonly retrieve?: Retrieve;
  readonly providers?: unknown;
  readonly dailySpendUsd?: number;
}

export interface Replica extends Pick<EvaluationContext, "jobs">, AsyncDisposable {
  readonly call: Call;
  /** Calls a tool that starts a job, and gives the job's result. */
  readonly finish: Call;
}

/** What one process runs: the tools and a job runner, with the provider `local`. */
export function startReplica(store: Store, server: ModelServer, options: Options = {}): Replica {
  const { retrieve, dailySpendUsd = 5, firesSchedules = false, leaseMs } = options;
  const { log } = testCall;
  const providers = providersSchema.parse(options.providers ?? { local: localProvider(server, { maxRetries: 0 }) });
  const models = createModels({ store, providers, env: {}, limits: { ...defaultLimits, dailySpendUsd }, log });
  const kinds = evaluationJobs({ store, models, retrieve });
  const jobs = startJobs({ store, log, kinds, providers: models.providerNames, takes: "any", firesSchedules, leaseMs });
  const tools = [...evaluationTools, ...promptTools, ...datasetTools, ...experimentTools];
  const call = toolCaller<EvaluationContext>(store, tools, { models, jobs, retrieve });
  return {
    jobs,
    call,
    async finish(name, input) {
      const { job_id } = await call(name, input);
      const job = await call("pollJob", { job_id, wait_ms: 30_000 });
      if (job.status !== "complete") throw new Error(`The job did not complete: ${JSON.stringify(job)}`);
      return job.result;
    },
    [Symbol.asyncDispose]: () => jobs.stop(0),
  };
}

export async function openEvaluations(
  backend: TestBackend | Store,
  options: Options = {},
): Promise<Replica & { store: Store; server: ModelServer }> {
  const stack = new AsyncDisposableStack();
  const store = typeof backend === "string" ? stack.use(await openTestStore(backend)) : backend;
  const server = stack.use(await startModelServer(options.script));
  const replica = stack.use(startReplica(store, server, options));
  return { ...replica, store, server, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}
