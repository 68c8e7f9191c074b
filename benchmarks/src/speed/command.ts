import { mkdir, writeFile } from "node:fs/promises";
import { availableParallelism, cpus, homedir, loadavg, totalmem } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "@spangate/core";
import { Argument, type Command, InvalidArgumentError } from "commander";
import { fullSizes, quickSizes, type Sizes } from "./bench.ts";
import { counted, type Findings, figureOf, verdictOf } from "./findings.ts";
import { closingText, comparisonRow, comparisonsHead } from "./report.ts";
import { type GroupName, groups, runGroup } from "./run-groups.ts";

interface SpeedOptions extends Partial<Sizes> {
  readonly full?: boolean;
  readonly seed: number;
  readonly cache: string;
  readonly json?: string;
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0, such as 100000.");
  return Number(text);
}

const positives = (text: string): number[] => text.split(",").map(positive);

function machine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  const system = `${process.platform} ${process.arch}, Node ${process.versions.node}`;
  return `${availableParallelism()} cores (${cpus()[0]?.model}), ${memory}, ${system}, load ${loadavg()[0]?.toFixed(1)} at the start`;
}

async function measure(chosen: GroupName[], { full, json, ...given }: SpeedOptions): Promise<void> {
  const settings = { ...(full ? fullSizes : quickSizes), ...given, cache: resolve(given.cache) };
  const about = { machine: machine(), date: new Date().toISOString() };
  console.log(`Synthetic data, seed ${settings.seed}. ${about.machine}.`);
  if (!full) {
    const largest = counted(Math.max(...settings.spans));
    console.log(`A short run, with fewer rounds and stores of up to ${largest} spans. The targets are set for --full.`);
  }
  console.log(`\n${comparisonsHead}`);

  const results: (Findings & { group: GroupName; seconds: number })[] = [];
  for (const group of chosen.length > 0 ? chosen : (Object.keys(groups) as GroupName[])) {
    const since = performance.now();
    const findings = await runGroup(group, settings).catch((error): Findings => {
      process.exitCode = 1;
      console.error(error);
      return { notes: [`The group ${group} FAILED, and its rows are missing: ${messageOf(error).split("\n")[0]}`] };
    });
    for (const comparison of findings.comparisons ?? []) console.log(comparisonRow(comparison));
    results.push({ group, seconds: Math.round((performance.now() - since) / 1000), ...findings });
  }

  const comparisons = results.flatMap((result) => result.comparisons ?? []);
  const details = results.flatMap((result) => result.details ?? []);
  const notes = results.flatMap((result) => result.notes ?? []);
  console.log(`\n${closingText({ comparisons, details, notes })}`);

  const judged = results.map((result) => ({
    ...result,
    comparisons: result.comparisons?.map((row) => ({ ...row, figure: figureOf(row), verdict: verdictOf(row) })),
  }));
  const file = json ?? join(settings.cache, "speed.json");
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, `${JSON.stringify({ ...about, ...settings, cache: undefined, groups: judged }, null, 2)}\n`);
  console.error(
    `\nTook ${results.reduce((sum, { seconds }) => sum + seconds, 0)} s. The same figures as JSON: ${file}`,
  );
}

export function speedCommand(program: Command): void {
  const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "spangate", "bench");
  program
    .command("speed", { isDefault: true })
    .description("measure the table of targets; exits with 1 if an answer is wrong, but not for a missed target")
    .addArgument(new Argument("[groups...]", "all by default").choices(Object.keys(groups)))
    .option("--full", "the sizes that the targets are set for, which take about 15 GB in the cache")
    .option("--seed <n>", "of the generated spans", positive, 1)
    .option("--spans <n,n>", "sizes of the stores; the questions go to the largest", positives)
    .option("--postgres-spans <n>", "size of the PostgreSQL store", positive)
    .option("--ingest-spans <n>", "spans in each round of ingest", positive)
    .option("--examples <n,n>", "the two sizes of dataset", positives)
    .option("--chunks <n,n>", "the two sizes of RAG store", positives)
    .option("--artifacts <n>", "artifacts to list", positive)
    .option("--cache <folder>", "keeps generated stores and the peers", cache)
    .option("--json <file>", "where the figures go (default: speed.json in the cache)")
    .action(measure);
}
