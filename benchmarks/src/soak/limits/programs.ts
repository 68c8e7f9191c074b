import { setTimeout as sleep } from "node:timers/promises";
import type { Answer, Client } from "../client.ts";
import { equals, firstFault, MB, names, someName, succeeds, type Trial, times } from "./trial.ts";

const sourceOf = (bytes: number): string => `let n = 0;${"n++;".repeat((bytes - 30) / 4)}return "done"`;
const calls = (count: number): string =>
  `return (await Promise.all(Array.from({ length: ${count} }, () => executeSql("SELECT 1")))).length`;
const text = (bytes: number): string => `return "x".repeat(${bytes})`;

async function handleOf(client: Client, bytes: number): Promise<string> {
  return JSON.parse((await client.run(text(bytes))).text).handle;
}
const load = (client: Client, handle: string): Promise<Answer> =>
  client.run(`return (await loadResult("${handle}")).length`);

/** The upstream tool is not marked read-only, so the run waits for a person. */
const pause = (client: Client): Promise<Answer> => client.api("tools/mcp.mock.reply", {});

const rowsIn = (client: Client, table: string): Promise<number> =>
  client.value(`return (await executeSql("SELECT count(*) AS n FROM ${table}")).rows[0].n`);

async function auditedAfter(client: Client, runs: number): Promise<number> {
  for (let run = 0; run < runs; run++) await client.run("1");
  return rowsIn(client, "program_runs");
}

/** Values whose preview is hard in different ways. Each takes the size of its JSON. */
const largeValues: Record<string, (bytes: number) => string> = {
  text: (bytes) => text(bytes - 2),
  "empty objects": (bytes) => `return new Array(${Math.floor(bytes / 3003)}).fill(new Array(1000).fill({}))`,
  "many keys": (bytes) =>
    `const o = {}; for (let i = 1e5; i < 2e5; i++) o["k" + i] = 0; return new Array(${Math.floor(bytes / 1_200_002)}).fill(o)`,
  "one image": (bytes) =>
    `return [{ type: "image", mimeType: "image/png", data: "AAAA" }, new Array(${Math.floor(bytes / 3004)}).fill(new Array(1000).fill({}))]`,
};

export const programTrials: readonly Trial[] = [
  {
    limit: "programBytes",
    below: (client, limit) => succeeds(client.run(sourceOf(limit)), "done"),
    above: (client, limit) =>
      firstFault([4, 100, 400].map((factor) => names("programBytes", client.run(sourceOf(limit * factor))))),
  },
  {
    limit: "programBytes",
    variant: "64 at once",
    below: (client, limit) =>
      firstFault(times(64, (n) => succeeds(client.run(`/*${"x".repeat(limit - 20)}*/ ${n}`), `${n}`))),
    above(client, limit) {
      const body = Buffer.from(JSON.stringify({ code: sourceOf(limit * 100) }));
      return firstFault(times(64, () => names("programBytes", client.api("run", body))));
    },
  },
  {
    limit: "programTimeoutMs",
    waits: true,
    below: (client, limit) => succeeds(client.run(`await sleep(${limit * 0.9}); return 1`)),
    above: (client, limit) => names("programTimeoutMs", client.run(`await sleep(${limit * 100})`)),
  },
  {
    limit: "programMaxTimeoutMs",
    below: (client, limit) => succeeds(client.run("1", limit)),
    above: (client, limit) => names("programMaxTimeoutMs", client.run("1", limit * 100)),
  },
  {
    limit: "programHeapMb",
    below: (client, limit) =>
      succeeds(client.run(`Array.from({ length: ${limit * 0.85} }, () => new Array(${MB / 8}).fill(0.5)).length`)),
    above: (client, limit) =>
      firstFault(
        [`new Array(${MB / 8}).fill(0.5)`, `new Uint8Array(${MB}).fill(1)`].map((megabyte) =>
          names("programHeapMb", client.run(`Array.from({ length: ${limit * 100} }, () => ${megabyte}).length`)),
        ),
      ),
  },
  {
    limit: "programCalls",
    below: (client, limit) => succeeds(client.run(calls(limit), 120_000), String(limit)),
    above: (client, limit) => names("programCalls", client.run(calls(limit * 10))),
  },
  {
    limit: "programConcurrentCalls",
    below: (client, limit) => succeeds(client.run(calls(limit)), String(limit)),
    above: (client, limit) => succeeds(client.run(calls(limit * 100)), String(limit * 100)),
  },
  {
    limit: "programWorkers",
    below: (client, limit) => firstFault(times(limit, () => succeeds(client.run("await sleep(100); return 1")))),
    lowered: 2,
    above: (client, limit) =>
      someName(
        "programWorkers",
        times(limit * 200, () => client.run("await sleep(10); return 1")),
      ),
  },
  {
    limit: "pausedRuns",
    below: (client, limit) =>
      firstFault(times(limit, async () => equals((await pause(client)).code, "approval_required"))),
    above: (client, limit) => firstFault(times(limit * 10, () => names("pausedRuns", pause(client)))),
  },
  {
    limit: "approvalTimeoutMs",
    lowered: 2000,
    async below(client) {
      const { code } = await pause(client);
      const statuses = await client.value(
        `(await executeSql("SELECT status FROM approvals")).rows.map((row) => row.status)`,
      );
      return equals([code, statuses], "approval_required,pending");
    },
    async above(client, limit) {
      const { text: resume } = await pause(client);
      await sleep(limit + 500);
      return names("approvalTimeoutMs", client.api("run", { resume }));
    },
  },
  {
    limit: "shownBytes",
    below: async (client, limit) => equals((await client.run(text(limit))).text.length, limit),
    async above(client, limit) {
      const shown = (await client.run(text(limit * 100))).text;
      if (Buffer.byteLength(shown) > limit) return `${shown.length} characters shown`;
      return succeeds(load(client, JSON.parse(shown).handle), String(limit * 100));
    },
  },
  ...Object.entries(largeValues).map(
    ([variant, program]): Trial => ({
      limit: "resultBytes",
      variant,
      below: (client, limit) => succeeds(client.run(program(limit), 120_000), '"preview":'),
      above: (client, limit) => names("resultBytes", client.run(program(limit * 1.5), 120_000)),
    }),
  ),
  {
    limit: "storedResultsBytes",
    lowered: 4 * MB,
    async below(client, limit) {
      const handles = await Promise.all(times(4, () => handleOf(client, limit / 4 - 10)));
      return firstFault(handles.map((handle) => succeeds(load(client, handle))));
    },
    async above(client, limit) {
      const oldest = await handleOf(client, limit / 4);
      for (let more = 0; more < 40; more++) await handleOf(client, limit / 4);
      return names("storedResultsBytes", load(client, oldest));
    },
  },
  {
    limit: "storedResultsMs",
    lowered: 2000,
    below: async (client) => succeeds(load(client, await handleOf(client, 10_000))),
    async above(client, limit) {
      const handle = await handleOf(client, 10_000);
      await sleep(limit + 100);
      return names("storedResultsMs", load(client, handle));
    },
  },
  {
    limit: "auditRuns",
    lowered: 50,
    below: async (client, limit) =>
      (await auditedAfter(client, limit * 0.9)) >= limit * 0.9 ? undefined : "rows are missing",
    above: async (client, limit) =>
      (await auditedAfter(client, limit * 5)) <= limit * 1.1 ? undefined : "too many rows",
  },
];
