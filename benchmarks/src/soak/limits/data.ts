import { gzipSync } from "node:zlib";
import { encodeOtlp } from "@spangate/traces";
import { testSpan } from "@spangate/traces/testing";
import type { Answer, Client } from "../client.ts";
import { eventually } from "../processes.ts";
import { equals, firstFault, MB, names, someName, succeeds, type Trial, times } from "./trial.ts";

/** A request of a little under this size. */
function request(bytes: number, trace: number, spanBytes = 64 * 1024): Buffer {
  const attributes = { "input.value": "x".repeat(spanBytes - 400) };
  return encodeOtlp(
    times(Math.floor(bytes / spanBytes), (at) => testSpan(at + 1, { trace, attributes })),
    "protobuf",
  );
}

const flood = (client: Client, bytes: number): Promise<Answer> =>
  client.run(`(await mcp.mock.floodOnRead({ bytes: ${bytes} })).length`);

const artifact = (bytes: number): Buffer =>
  Buffer.from(JSON.stringify({ content: "x".repeat(bytes), artifact_type: "text" }));

const finished = (start: string): string =>
  `return await pollJob({ job_id: (await ${start}).job_id, wait_ms: 20_000 })`;

/** The file is HTML with this many paragraphs. */
const readFile = (client: Client, paragraphs: number): Promise<Answer> =>
  client.run(
    `const { store_id } = await createRagStore({ name: "of ${paragraphs}" });
    ${finished(`uploadFile({ store_id, name: "a.html", content: "<p>a</p>".repeat(${paragraphs}) })`)}`,
  );

/** A model call that may cost this much. The config prices a thousand tokens of output at a dollar. */
const spend = (client: Client, usd: number): Promise<Answer> =>
  client.run(
    finished(`runComparison({ prompt: "Hi", models: { local: "small" }, params: { max_tokens: ${usd * 1000} } })`),
  );

async function jobsAfter(client: Client, jobs: number): Promise<number> {
  for (let job = 0; job < jobs; job++) await spend(client, 0.1);
  return client.value(`(await executeSql("SELECT count(*) AS n FROM jobs")).rows[0].n`);
}

export const dataTrials: readonly Trial[] = [
  {
    limit: "otlpBytes",
    below: (client, limit) => succeeds(client.otlp(request(limit, 1))),
    above(client, limit) {
      const part = gzipSync(Buffer.alloc(limit));
      const bomb = Buffer.concat(times(100, () => part));
      return firstFault([
        names("otlpBytes", client.otlp(Buffer.alloc(limit * 4))),
        names("otlpBytes", client.otlp(bomb, { "content-encoding": "gzip" })),
      ]);
    },
  },
  {
    limit: "ingestQueueBytes",
    below(client, limit) {
      const body = request(limit / 16, 2);
      return firstFault(times(15, () => succeeds(client.otlp(body))));
    },
    above(client, limit) {
      // Many small spans, so that requests arrive faster than they are written.
      const body = request(limit / 16, 3, 2048);
      return someName(
        "ingestQueueBytes",
        times(64, () => client.otlp(body)),
      );
    },
  },
  {
    limit: "upstreamReplyBytes",
    below: (client, limit) => succeeds(flood(client, limit - 1000), String(limit - 1000)),
    above: (client, limit) => names("upstreamReplyBytes", flood(client, limit * 4)),
  },
  {
    limit: "fileBytes",
    below: (client, limit) => succeeds(client.api("tools/uploadArtifact", artifact(limit))),
    above: (client, limit) =>
      firstFault(
        [1.2, 10].map((factor) => names("fileBytes", client.api("tools/uploadArtifact", artifact(limit * factor)))),
      ),
  },
  {
    limit: "fileBytes",
    variant: "many at once",
    below(client, limit) {
      const body = artifact(limit);
      return firstFault(times(3, () => succeeds(client.api("tools/uploadArtifact", body))));
    },
    above(client, limit) {
      const body = artifact(limit + MB);
      return firstFault(times(24, () => names("fileBytes", client.api("tools/uploadArtifact", body))));
    },
  },
  {
    limit: "fileReadTimeoutMs",
    // Any longer, and the file would pass the limit on memory first.
    lowered: 700,
    below: (client) => succeeds(readFile(client, 100), '"complete"'),
    above: (client) => names("fileReadTimeoutMs", readFile(client, 2_500_000)),
  },
  {
    limit: "fileReadMemoryMb",
    lowered: 128,
    below: (client) => succeeds(readFile(client, 10_000), '"complete"'),
    above: (client) => names("fileReadMemoryMb", readFile(client, 2_500_000)),
  },
  {
    limit: "finishedJobs",
    lowered: 5,
    // Jobs are pruned once a minute.
    waits: true,
    below: async (client, limit) => equals(await jobsAfter(client, limit), limit),
    async above(client, limit) {
      await jobsAfter(client, limit * 5);
      return (await eventually(async () => (await jobsAfter(client, 0)) <= limit, 70_000))
        ? undefined
        : "too many rows";
    },
  },
  {
    limit: "dailySpendUsd",
    below: (client, limit) => succeeds(spend(client, limit * 0.9), '"error":null'),
    above: (client, limit) => names("dailySpendUsd", spend(client, limit * 10)),
  },
];
