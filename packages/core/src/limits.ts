import { z } from "zod";

const KB = 1024;
const MB = 1024 * KB;

const limit = (value: number, meaning: string): z.ZodDefault<z.ZodNumber> =>
  z.int().positive().default(value).describe(meaning);

/** The `limits` section of the config. An error for a passed limit names its key. */
export const limitsSchema = z.strictObject({
  programBytes: limit(256 * KB, "Source of one program"),
  programTimeoutMs: limit(30_000, "Time of one run, unless the caller asks for more"),
  programMaxTimeoutMs: limit(300_000, "The most time that a caller may ask for"),
  programHeapMb: limit(128, "Heap of one run"),
  programCalls: limit(10_000, "Tool calls in one run"),
  programConcurrentCalls: limit(16, "Calls of one run in flight; the rest queue"),
  programWorkers: limit(16, "Programs running at once; the rest queue"),
  pausedRuns: limit(16, "Runs waiting for approval in one process"),
  approvalTimeoutMs: limit(600_000, "Time that a run waits for a person"),
  shownBytes: limit(8000, "Text shown to the model; past it, a preview and a handle"),
  resultBytes: limit(32 * MB, "Value that one program returns"),
  storedResultsBytes: limit(256 * MB, "All results kept for `loadResult`; the oldest go first"),
  storedResultsMs: limit(3_600_000, "Time that a handle works"),
  auditRuns: limit(100_000, "Rows kept in `program_runs`"),
  statementBytes: limit(100 * KB, "Text of one SQL statement"),
  statementDepth: limit(200, "Nesting of one SQL statement"),
  statementTimeoutMs: limit(30_000, "Time of one SQL statement"),
  statementRows: limit(100_000, "Rows of one SQL result"),
  statementResultBytes: limit(32 * MB, "Size of one SQL result"),
  statementMemoryMb: limit(512, "Memory of one SQLite query worker"),
  otlpBytes: limit(64 * MB, "One OTLP request after inflating"),
  ingestQueueBytes: limit(256 * MB, "OTLP requests waiting to be written"),
  upstreamReplyBytes: limit(32 * MB, "One reply of an upstream MCP server"),
  fileBytes: limit(20 * MB, "One RAG file or artifact"),
  fileReadTimeoutMs: limit(60_000, "Time to get the text out of one RAG file"),
  fileReadMemoryMb: limit(512, "Memory to get the text out of one RAG file"),
  datasetFileBytes: limit(64 * MB, "One file for `datasets import`"),
  finishedJobs: limit(10_000, "Finished rows kept in `jobs`"),
  dailySpendUsd: z.number().nonnegative().default(5).describe("Model spend in one UTC day"),
});

export type Limits = Readonly<z.output<typeof limitsSchema>>;

export const defaultLimits: Limits = limitsSchema.parse({});
