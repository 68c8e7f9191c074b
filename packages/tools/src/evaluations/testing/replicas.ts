import { defaultLimits, type Limits } from "@spangate/core";
import { createModels, type JobsOptions, providersSchema, startJobs } from "@spangate/models";
import { localProvider, type ModelServer, type Script, startModelServer } from "@spangate/models/testing";
import type { Store } from "@spangate/store";
import { openTestStore, type TestBackend } from "@spangate/store/testing";
import { datasetTools } from "../../datasets/tools.ts";
import { experimentTools } from "../../experiments/tools.ts";
import { promptTools } from "../../prompts/tools.ts";
import { createRetriever, ragJobs, ragTools } from "../../rag/tools.ts";
import { type TestTools, testCall, toolCaller } from "../../testing/index.ts";
import type { EvaluationContext } from "../context.ts";
import { evaluationJobs, evaluationTools } from "../tools.ts";

type Call = TestTools<EvaluationContext>["call"];

interface Options extends Partial<Pick<JobsOptions, "firesSchedules" | "leaseMs" | "currentCaller">> {
  readonly script?: Script;
  readonly limits?: Partial<Limits>;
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
  const { dailySpendUsd = 5, firesSchedules = false, leaseMs, currentCaller } = options;
  const { log } = testCall;
  const providers = providersSchema.parse(options.providers ?? { local: localProvider(server, { maxRetries: 0 }) });
  const limits = { ...defaultLimits, dailySpendUsd, ...options.limits };
  const models = createModels({ store, providers, env: {}, limits, log });
  const retrieve = createRetriever({ store, models, limits });
  const kinds = [...evaluationJobs({ store, models, retrieve }), ...ragJobs({ store, models, limits })];
  const jobs = startJobs({
    store,
    log,
    limits,
    kinds,
    providers: models.providerNames,
    takes: "any",
    firesSchedules,
    leaseMs,
    currentCaller,
  });
  const tools = [...evaluationTools, ...promptTools, ...datasetTools, ...experimentTools, ...ragTools];
  const invoke = toolCaller<EvaluationContext>(store, tools, { models, jobs, retrieve });
  const call: Call = (name, input, overrides) => invoke(name, input, { limits, ...overrides });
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
