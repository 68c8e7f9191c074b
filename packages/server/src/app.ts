import {
  type Caller,
  type Catalog,
  createCatalog,
  createPolicy,
  type Environment,
  invoke,
  JsonText,
  type Limits,
  type Log,
  localCaller,
  type Policy,
  type RunProgram,
  ToolError,
  toValue,
} from "@spangate/core";
import type { Gateway } from "@spangate/gateway";
import { createModels, type Jobs, startJobs } from "@spangate/models";
import { createSandbox, type RunOutcome, type RunRequest } from "@spangate/sandbox";
import { openStore, type Store } from "@spangate/store";
import { agentJobs, createRetriever, evaluationJobs, type RunAs, ragJobs } from "@spangate/tools";
import {
  createSpanWriter,
  type Ingest,
  loadDemoApart,
  openIngest,
  type SpanWriter,
  startRetention,
} from "@spangate/traces";
import { lastAddress } from "./artifacts/address.ts";
import { currentCaller } from "./auth/callers.ts";
import { type AppContext, builtInTools } from "./catalog.ts";
import { type Config, homeFile, loadConfig } from "./config.ts";
import { createLog } from "./log.ts";
import { type Audit, createAudit } from "./runs/audit.ts";
import { createRuns, type RunControls, type RunOrder, type RunState, type Runs } from "./runs/runs.ts";
import { openUpstreams } from "./upstreams/open.ts";

export interface AppOptions {
  readonly db?: string;
  readonly stateDb?: string;
  readonly readDb?: string;
  readonly schema?: string;
  /** The config's file. */
  readonly config?: string;
  readonly demo?: boolean;
  readonly readOnly?: boolean;
  readonly noSql?: boolean;
  /** A server warms its workers and takes any job. Only `serve` fires schedules and applies retention. */
  readonly lifetime?: "command" | "stdio" | "serve";
  /** Starts a worker while the store opens, for a command that will need one. */
  readonly runsProgram?: boolean;
  readonly env?: Environment;
  readonly log?: Log;
}

type Order = Omit<RunOrder, "code" | "work">;

/** Every part of the product, wired together. Each interface (MCP, HTTP, CLI) is a thin layer over this. */
export interface App extends AsyncDisposable {
  readonly config: Config;
  readonly limits: Limits;
  readonly policy: Policy;
  readonly env: Environment;
  readonly log: Log;
  readonly store: Store;
  readonly catalog: Catalog<AppContext>;
  readonly upstreams: Gateway;
  readonly ingest: Ingest;
  /** Writes on this thread, for commands. A server writes through `ingest`. */
  readonly writer: SpanWriter;
  readonly jobs: Jobs;
  readonly audit: Audit;
  readonly runs: Runs;
  /** Where people reach this server, for links in results. Unset unless it listens. */
  publicUrl?: string;
  runProgram(
    order: Order & { readonly code: string; readonly timeoutMs?: number; readonly input?: unknown },
  ): Promise<RunState>;
  /** One tool call, audited and approved as a run is. */
  runCall(order: Order & { readonly name: string; readonly input: unknown }): Promise<RunState>;
  /** One tool call for a command or a page, with no audit row and nobody to ask for approval. */
  call<Result = unknown>(
    name: string,
    input: unknown,
    options?: { caller?: Caller; signal?: AbortSignal },
  ): Promise<Result>;
  stats(): Record<string, object>;
}

function valueOrThrow(outcome: RunOutcome): JsonText {
  if (!outcome.ok) throw new ToolError(outcome.error.code, outcome.error.message, outcome.error.hint);
  return new JsonText(outcome.json ?? "null");
}

export async function openApp(options: AppOptions = {}): Promise<App> {
  const { env = process.env, log = createLog(), lifetime = "command" } = options;
  const config = await loadConfig(options.config, env);
  const { limits } = config;
  const policy = createPolicy(config.policy, options.readOnly);
  await using parts = new AsyncDisposableStack();

  const sandbox = parts.adopt(createSandbox({ limits, log }), (part) => part.close());
  if (lifetime !== "command" || options.runsProgram) sandbox.warm();
  const store = parts.use(
    await openStore({
      db: options.db ?? homeFile(options.demo ? "demo.db" : "spangate.db", env),
      stateDb: options.stateDb ?? homeFile("spangate.db", env),
      readDb: options.readDb,
      schema: options.schema,
      limits,
      log,
    }),
  );
  const ingest = parts.adopt(openIngest(store, { prices: config.prices, limits, log }), (part) => part.close());
  const writer = createSpanWriter(store, { prices: config.prices });
  if (lifetime === "serve" && !store.attached) parts.defer(startRetention(store, config.retention, log));
  const upstreams = parts.use(
    openUpstreams({ config: config.mcpServers, store, limits, log, env, lazy: lifetime === "command" }),
  );
  const catalog = createCatalog(builtInTools(!options.noSql), upstreams);
  const audit = parts.adopt(createAudit(store, limits, log), (part) => part.flush());
  const models = createModels({ store, providers: config.providers, prices: config.prices, env, limits, log });
  const runs = parts.adopt(createRuns(store, audit, limits, log), (part) => part.close(0));
  const retrieve = createRetriever({ store, models, limits });
  const runProgram: App["runProgram"] = ({ timeoutMs, input, ...order }) =>
    runs.start({
      ...order,
      work: (controls) => sandbox.run({ code: order.code, timeoutMs, input, ...requestFor(order, controls) }),
    });
  const runAs: RunAs = async (caller, program) => {
    const run = await runProgram({
      ...program,
      caller,
      via: "job",
      mayPause: false,
      timeoutMs: limits.programMaxTimeoutMs,
    });
    if (run.state !== "ended") throw new Error("A run that may not pause has paused.");
    return valueOrThrow(run.outcome);
  };
  const jobs = parts.adopt(
    startJobs({
      store,
      log,
      providers: models.providerNames,
      limits,
      kinds: [
        ...evaluationJobs({ store, models, retrieve }),
        ...ragJobs({ store, models, limits }),
        ...agentJobs({ store, limits, runAs }),
      ],
      currentCaller: ({ id }) => currentCaller(store, id),
      takes: lifetime === "command" || policy.readOnly ? "own" : "any",
      firesSchedules: lifetime === "serve" && !policy.readOnly,
    }),
    (part) => part.stop(),
  );

  function requestFor({ caller, via }: Order, controls: RunControls): Omit<RunRequest<AppContext>, "code"> {
    return { catalog, context: contextFor(caller, controls, via === "job"), onWrite: controls.onWrite };
  }

  function contextFor(
    caller: Caller,
    { signal, approve }: Pick<RunControls, "signal" | "approve">,
    inJob = false,
  ): AppContext {
    const runNested: RunProgram = async ({ code, input }) =>
      valueOrThrow(await sandbox.run({ code, input, catalog, context }));
    const context = {
      caller,
      signal,
      approve,
      policy,
      limits,
      log,
      store,
      catalog,
      upstreams,
      models,
      jobs,
      inJob,
      retrieve,
      publicUrl: () => app.publicUrl ?? lastAddress(app),
      runProgram: runNested,
      checkSyntax: sandbox.checkSyntax,
    };
    return context;
  }

  const app: App = {
    config,
    limits,
    policy,
    env,
    log,
    store,
    catalog,
    upstreams,
    ingest,
    writer,
    jobs,
    audit,
    runs,
    runProgram,
    runCall: ({ name, input, ...order }) =>
      runs.start({
        ...order,
        code: `${name}(${JSON.stringify(input ?? {})})`,
        work: (controls) => sandbox.runCall({ name, input, ...requestFor(order, controls) }),
      }),
    call: async <Result>(
      name: string,
      input: unknown,
      { caller = localCaller, signal = new AbortController().signal } = {},
    ) => toValue(await invoke(catalog, name, input, contextFor(caller, { signal }))) as Result,
    stats: () => ({ runs: audit.stats(), sandbox: sandbox.stats(), queries: store.stats(), ingest: ingest.stats() }),
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };

  if (options.demo) await loadDemoApart(store, { limits, prices: config.prices });
  if (lifetime !== "command") store.warm();

  const opened = parts.move();
  return app;
}
