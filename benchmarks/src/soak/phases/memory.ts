import { createClient } from "../client.ts";
import type { PhaseContext } from "../phase.ts";
import { descendantsOf, openFiles, residentMb } from "../processes.ts";
import { goodPrograms } from "../programs.ts";
import { count } from "../report.ts";
import { startRig } from "../rig.ts";

const CLIENTS = 4;
const SAMPLES = 100;
/** About 1 KB a run over the default number of runs, which is within the collector's own swing. */
const MOST_GROWTH_MB = 32;

interface Sample {
  readonly server: number;
  readonly worker: number;
  readonly files: number;
}

/** Compares the second fifth of the runs, by when caches have filled, with the last. */
export async function memory({ database, random, report, runs }: PhaseContext): Promise<void> {
  await using rig = await startRig(database.newStore());
  const client = createClient(rig);
  const { process: server } = await rig.up();
  const samples: Sample[] = [];
  let started = 0;
  let wrong = 0;

  async function work(): Promise<void> {
    while (started < runs) {
      const { code, shows } = random.pick(goodPrograms)(++started);
      if (started % Math.ceil(runs / SAMPLES) === 0) {
        const worker = Math.max(...descendantsOf(server).map(residentMb));
        samples.push({ server: residentMb(server), worker, files: openFiles(server) });
      }
      if (!(await client.run(code)).text.includes(shows)) wrong++;
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, work));
  report.promise("Each run gives its own value", wrong === 0, `${count(runs - wrong)} of ${count(runs)}`);

  function checkFlat(name: string, key: keyof Sample, unit: string, mostGrowth: number): void {
    const [early, late] = [1, 4].map((fifth) => {
      const part = samples.slice((samples.length * fifth) / 5, (samples.length * (fifth + 1)) / 5);
      return part.map((sample) => sample[key]).sort((a, b) => a - b)[part.length >> 1];
    }) as [number, number];
    report.promise(name, late - early <= mostGrowth, `${count(early)} to ${count(late)}${unit}`);
  }
  checkFlat("The server's memory is flat", "server", " MB", MOST_GROWTH_MB);
  checkFlat("The largest worker's memory is flat", "worker", " MB", MOST_GROWTH_MB);
  checkFlat("Open files are flat", "files", "", 16);
  await rig.finish(report);
}
