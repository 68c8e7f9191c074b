import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Bench, Group } from "./bench.ts";
import type { Findings } from "./findings.ts";

/** In the order in which they run. Each is loaded when its turn comes, so that the first row comes at once. */
export const groups = {
  program: async () => (await import("./groups/calls.ts")).program,
  tokens: async () => (await import("./groups/tokens.ts")).tokens,
  peers: async () => (await import("./groups/peers.ts")).peers,
  questions: async () => (await import("./groups/questions.ts")).sqliteQuestions,
  "postgres-questions": async () => (await import("./groups/questions.ts")).postgresQuestions,
  ingest: async () => (await import("./groups/ingest.ts")).ingest,
  "postgres-ingest": async () => (await import("./groups/ingest.ts")).postgresIngest,
  start: async () => (await import("./groups/start.ts")).start,
  upstream: async () => (await import("./groups/calls.ts")).upstream,
  datasets: async () => (await import("./groups/datasets.ts")).datasets,
  models: async () => (await import("./groups/models.ts")).models,
  rag: async () => (await import("./groups/rag.ts")).rag,
  artifacts: async () => (await import("./groups/rag.ts")).artifacts,
  reads: async () => (await import("./groups/reads.ts")).reads,
  tools: async () => (await import("./groups/tools.ts")).tools,
} satisfies Record<string, () => Promise<Group>>;

export type GroupName = keyof typeof groups;

/** Its scratch folder is in the cache, since the system's may be in memory, where a commit waits for no disk. */
export async function runGroup(name: GroupName, settings: Omit<Bench, "home">): Promise<Findings> {
  await mkdir(settings.cache, { recursive: true });
  const home = await mkdtemp(join(settings.cache, "scratch-"));
  try {
    return await (await groups[name]())({ ...settings, home });
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
