import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../client.ts";
import type { PhaseContext } from "../phase.ts";
import { count } from "../report.ts";
import { startRig } from "../rig.ts";
import { startTraffic } from "../traffic.ts";

/** Container runtimes kill a process that takes longer. */
const STOP_WITHIN_MS = 10_000;

/** SIGTERM with spans, writes, a program that will soon end and one that never will. */
export async function shutdown({ database, random, report }: PhaseContext): Promise<void> {
  await using rig = await startRig(database.newStore());
  const client = createClient(rig);
  using traffic = startTraffic(client, random, { exporters: 4, writers: 2, agents: 6, runaways: 0.05 });
  await traffic.progresses();
  const endless = client.run("await sleep(1e9)");
  const brief = client.run("await sleep(1000); return 1");
  await sleep(random.between(100, 500));

  let since = 0;
  // Connections are taken in order, so once a new one is answered the server has every request that was sent.
  const code = await rig.terminate(async ({ url }) => {
    await new Promise((resolve, reject) => get(`${url}/healthz`, { agent: false }, resolve).on("error", reject));
    since = performance.now();
  });
  const tookMs = performance.now() - since;
  report.promise(
    "SIGTERM ends the server in order",
    code === 0 && tookMs < STOP_WITHIN_MS,
    `code ${code} in ${count(tookMs)} ms`,
  );
  const codes = [(await brief).code, (await endless).code].join(", ");
  report.promise("A short program finishes, and a long one is told to retry", codes === "ok, unavailable", codes);
  await rig.start();
  await traffic.settle(report);
  await rig.finish(report);
}
