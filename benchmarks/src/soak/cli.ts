import { messageOf } from "@spangate/core";
import { seededRandom } from "@spangate/traces";
import { Command, InvalidArgumentError, Option } from "commander";
import { type Backend, backends, openDatabase } from "./database.ts";
import type { Phase, Sizes } from "./phase.ts";
import { clients } from "./phases/clients.ts";
import { disk } from "./phases/disk.ts";
import { kills } from "./phases/kills.ts";
import { limits } from "./phases/limits.ts";
import { load } from "./phases/load.ts";
import { memory } from "./phases/memory.ts";
import { shutdown } from "./phases/shutdown.ts";
import { createReport, type Row, toTable } from "./report.ts";

const phases = { load, kills, disk, clients, shutdown, memory, limits } satisfies Record<string, Phase>;

interface Options extends Sizes {
  readonly backend: readonly Backend[];
  readonly phase: readonly (keyof typeof phases)[];
  readonly seed: number;
  readonly phaseSeconds: number;
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a whole number above 0.");
  return Number(text);
}

const some = (flags: string, meaning: string, all: readonly string[]): Option =>
  new Option(flags, meaning).choices(all).default(all, "all");

const program = new Command("npm run soak --")
  .description("Put the built server under load and faults on loopback, and check what it promises. Needs Linux.")
  .addOption(some("--backend <names...>", "databases to run on", backends))
  .addOption(some("--phase <names...>", "phases to run", Object.keys(phases)))
  .option("--seed <number>", "seed of the spans, programs and moments", positive, 1)
  .option("--clients <number>", "load: clients that send programs", positive, 64)
  .option("--seconds <number>", "load: how long they do", positive, 10)
  .option("--kills <number>", "kills: how many on each backend", positive, 50)
  .option("--runs <number>", "memory: runs on each backend", positive, 50_000)
  .option("--limit <keys...>", "limits: the ones to try (default: all)")
  .option("--slack <factor>", "limits: allow this many times as long, on a busy machine", positive, 1)
  .option("--phase-seconds <number>", "give up on a phase that takes longer", positive, 600)
  .parse();
if (process.platform !== "linux") program.error("The soak follows processes through /proc, so it needs Linux.");
const options = program.opts<Options>();

// Exiting runs the handlers that end the processes and remove the mount.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));

const rows: Row[] = [];

function end(): never {
  const promises = rows.filter(({ holds }) => holds !== undefined);
  const held = promises.filter(({ holds }) => holds).length;
  console.log(
    `${toTable(rows)}\n\n${held} of ${promises.length} checks hold (seed ${options.seed}, ${Math.round(process.uptime())} s).`,
  );
  process.exit(held === promises.length ? 0 : 1);
}

for (const backend of options.backend) {
  await using database = await openDatabase(backend);
  for (const name of options.phase) {
    const report = createReport(rows, backend, name);
    const since = performance.now();
    const deadline = setTimeout(() => {
      report.promise("The phase ends", false, `not within ${options.phaseSeconds} s`);
      end();
    }, options.phaseSeconds * 1000);
    await phases[name]({ ...options, backend, database, report, random: seededRandom(options.seed) }).catch((error) =>
      report.promise("The phase ends", false, messageOf(error)),
    );
    clearTimeout(deadline);
    console.error(`       ${backend} ${name} took ${Math.round((performance.now() - since) / 1000)} s`);
  }
}
end();
