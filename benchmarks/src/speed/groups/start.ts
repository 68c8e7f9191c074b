import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { startServer } from "../../harness/server.ts";
import { type Group, paced } from "../bench.ts";
import type { Comparison } from "../findings.ts";
import { firstQuestion } from "../first-question.ts";
import { otlpRequests } from "../otlp-load.ts";
import { race, timed } from "../race.ts";
import { scratchCopy, smallStore } from "../stores.ts";
import { openProduct } from "../surfaces.ts";

const run = promisify(execFile);

/** Measured once, on the same kind of machine. Phoenix is not started here. */
const phoenix = { beside: "Phoenix 20.3.0, idle (recorded earlier)", theirs: 432 };

/** Of a process and all its descendants. Pages that they share are counted in each. */
async function residentMb(root: number | undefined): Promise<number> {
  const { stdout } = await run("ps", ["-A", "-o", "pid=,ppid=,rss="]);
  const processes = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const kilobytes = ([pid, , rss = 0]: number[]): number =>
    processes.filter(([, parent]) => parent === pid).reduce((sum, child) => sum + kilobytes(child), rss);
  return kilobytes(processes.find(([pid]) => pid === root) ?? assert.fail("The server has ended.")) / 1024;
}

export const start: Group = async (bench) => {
  const store = await scratchCopy(await smallStore(bench), bench.home);
  async function ours(): Promise<number> {
    const since = performance.now();
    await using server = await startServer(bench.home, ["--db", store.db]);
    await firstQuestion(server, store)();
    return performance.now() - since;
  }
  const theirs = timed(
    () => run(process.execPath, ["-e", "0"]),
    ({ stderr }) => assert.equal(stderr, ""),
  );
  const times = await race({ ours, theirs }, paced(bench, 11, 10_000));

  await using product = await openProduct(bench.home, store.db);
  async function idle(after: string, waitMs: number, atMost?: number): Promise<Comparison> {
    await sleep(waitMs);
    const work = `Idle RSS of all our processes, ${after}`;
    return { work, ours: await residentMb(product.server.child.pid), ...phoenix, unit: "MB", measure: "share", atMost };
  }
  const comparisons: Comparison[] = [
    { work: "Start to first answer", beside: "`node -e 0`", ...times, unit: "ms", measure: "share", atMost: 20 },
  ];
  await firstQuestion(product.server, store)();
  comparisons.push(await idle("2 s after an answer", 2000, 0.5));
  if (bench.effort >= 1) comparisons.push(await idle("70 s after it", 68_000, 0.5));
  await firstQuestion(product.server, store)();
  for (const request of otlpRequests(bench.seed + 1, 100)) await product.export(request);
  comparisons.push(await idle("2 s after an answer and an OTLP export", 2000));
  return { comparisons };
};
