import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../client.ts";
import type { PhaseContext } from "../phase.ts";
import { count } from "../report.ts";
import { startRig } from "../rig.ts";
import { startTraffic } from "../traffic.ts";

/** Good programs among runaways, during ingest. All come from one caller, so no share of the pool protects them. */
export async function load({ database, random, report, clients, seconds }: PhaseContext): Promise<void> {
  await using rig = await startRig(database.newStore());
  using traffic = startTraffic(createClient(rig), random, { exporters: 4, writers: 2, agents: clients, runaways: 0.1 });
  await sleep(seconds * 1000);
  const goesOn = await traffic.progresses();
  await traffic.settle(report);
  const stopped = traffic.tally("runaway", "timeout") + traffic.tally("runaway", "limit");
  report.promise(
    "Good programs keep being served",
    goesOn && stopped > 0 && traffic.tally("good", "unavailable") === 0,
    `${count(traffic.tally("good", "ok"))} beside ${stopped} runaways, the slowest in ${count(traffic.slowestGoodMs())} ms`,
  );
  report.figure("The server's peak memory", `${count(rig.takePeakMb())} MB`);
  await rig.finish(report);
}
