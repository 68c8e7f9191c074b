import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../client.ts";
import type { PhaseContext } from "../phase.ts";
import { descendantsOf, eventually, signal } from "../processes.ts";
import { startRig } from "../rig.ts";
import { startTraffic } from "../traffic.ts";

/** `kill -9` at random moments, with spans, writes, good programs and runaways in flight. */
export async function kills({ database, random, report, kills: total }: PhaseContext): Promise<void> {
  await using rig = await startRig(database.newStore());
  using traffic = startTraffic(createClient(rig), random, { exporters: 2, writers: 3, agents: 4, runaways: 0.05 });
  const { server: postgres } = database;

  const killers = {
    async server() {
      await rig.kill();
      await rig.start();
    },
    async worker() {
      const { process: server } = await rig.up();
      await eventually(() => {
        const [first, ...rest] = descendantsOf(server);
        if (first) signal(random.pick([first, ...rest]), "SIGKILL");
        return first !== undefined;
      });
    },
    async PostgreSQL() {
      await postgres?.kill();
      await postgres?.revive();
    },
  };
  const turns = ["worker", "server", "worker", postgres ? "PostgreSQL" : "server", "worker"] as const;
  const victims = Array.from({ length: total }, (_, at) => turns[at % turns.length] ?? "server");

  let recoveries = 0;
  for (const victim of victims) {
    await sleep(random.between(0, 300));
    await killers[victim]();
    if (!(await traffic.progresses())) break;
    recoveries++;
  }
  const byVictim = Array.from(Map.groupBy(victims, String), ([victim, all]) => `${all.length} ${victim}`);
  report.promise("Work goes on after each kill", recoveries === total, `${recoveries} (${byVictim.join(", ")})`);
  await traffic.settle(report);
  await rig.finish(report);
}
