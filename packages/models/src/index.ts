export * from "./jobs/all-finished.ts";
export * from "./jobs/job.ts";
export { insertJob } from "./jobs/queue.ts";
export * from "./jobs/runner.ts";
export { type ProvidersConfig, providersSchema } from "./providers/config.ts";
export * from "./providers/model-ref.ts";
