import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, ToolError } from "@spangate/core";
import { demoOptions } from "@spangate/traces";
import { type Command, InvalidArgumentError, Option } from "commander";
import { basicQuestions, harderQuestions, questions } from "../questions/index.ts";
import type { Driver } from "./loop.ts";
import { type Mode, modes } from "./modes.ts";

interface HarnessOptions {
  readonly model?: string;
  readonly config?: string;
  readonly maxUsd: number;
  readonly maxTurns: number;
  readonly trail?: string;
  readonly seed: number;
  readonly spans: number;
  readonly modes?: Mode[];
  readonly questions?: string[];
  readonly repetitions: number;
  readonly out?: string;
}

const sets = { basic: basicQuestions, harder: harderQuestions };

function positiveWhole(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

function dollars(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Give an amount of USD, such as 2.50.");
  return Number(text);
}

/** npm runs a script in the package's folder, and says in INIT_CWD where the user stood. */
const userPath = (path: string): string => resolve(process.env.INIT_CWD ?? "", path);

/** A run with a model costs money, so no later one writes over it. */
const newFolder = (): string =>
  fileURLToPath(
    new URL(`../../out/harness-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}`, import.meta.url),
  );

export function harnessCommand(program: Command): void {
  program
    .command("harness")
    .description("ask the questions in retrieval, SQL and code mode, and compare tokens, cost and turns")
    .option("--model <provider:id>", "a real model as the agent (default: a script, with no model)")
    .option("--config <file>", "config with the model's provider (default: config.json in $SPANGATE_HOME)", userPath)
    .option("--max-usd <usd>", "the most that the model may cost in this run", dollars, 5)
    .option("--max-turns <n>", "turns after which an attempt counts as wrong", positiveWhole, 150)
    .addOption(
      new Option("--trail <dir>", "a download of TRAIL, in place of generated spans")
        .argParser(userPath)
        .conflicts(["seed", "spans"]),
    )
    .option("--seed <n>", "seed of the generated spans", positiveWhole, demoOptions.seed)
    .option("--spans <n>", "number of generated spans", positiveWhole, demoOptions.spans)
    .addOption(new Option("--modes <mode...>", "only these modes").choices(modes))
    .addOption(
      new Option("--questions <id...>", "only these questions").choices([
        ...Object.keys(sets),
        ...questions.map(({ id }) => id),
      ]),
    )
    .option("--repetitions <n>", "times that each question is asked in each mode", positiveWhole, 3)
    .option(
      "--out <dir>",
      "folder for harness.md, harness.json and harness.svg (default: a new one in benchmarks/out)",
      userPath,
    )
    .action((options: HarnessOptions, command: Command) =>
      harness(options).catch((error) =>
        command.error(`${messageOf(error)} ${(error instanceof ToolError && error.hint) || ""}`.trim()),
      ),
    );
}

async function driverFor({ model, config, maxUsd }: HarnessOptions): Promise<Driver> {
  if (model === undefined) return (await import("./scripted/driver.ts")).scriptedDriver;
  const { openProviders, parseModelRef } = await import("@spangate/models");
  const { loadConfig } = await import("../../../packages/server/src/config.ts");
  const { modelDriver } = await import("./model-driver.ts");
  const { providers, prices } = await loadConfig(config, process.env);
  return modelDriver(await openProviders(providers, process.env, prices).find(parseModelRef(model)), maxUsd);
}

async function harness(options: HarnessOptions): Promise<void> {
  const { trail, seed, spans, out = newFolder() } = options;
  // The tokenizer's tables take a while to load, and would count in the memory of the other subcommand.
  const { runHarness } = await import("./run.ts");
  const { markdownOf } = await import("./report/markdown.ts");
  const { chartOf } = await import("./report/chart.ts");
  const { isScripted, summarise } = await import("./report/summary.ts");
  const driver = await driverFor(options);
  await mkdir(out, { recursive: true });
  const chosen = options.questions?.flatMap((name) =>
    name === "basic" || name === "harder" ? sets[name].map(({ id }) => id) : name,
  );
  const interrupt = new AbortController();
  process.once("SIGINT", () => interrupt.abort());
  const run = await runHarness({
    ...options,
    signal: interrupt.signal,
    source: trail === undefined ? { seed, spans } : { trail },
    driver,
    questions: questions.filter(({ id }) => chosen?.includes(id) ?? true),
    modes: modes.filter((mode) => options.modes?.includes(mode) ?? true),
    onAttempt({ question, mode, correct, turns, cachedUsd }) {
      if (options.model)
        console.error(
          `${question}, ${mode}: ${correct ? "right" : "wrong"}, ${turns} turns, ${cachedUsd.toFixed(4)} USD`,
        );
    },
  });
  await writeFile(join(out, "harness.md"), markdownOf(run, "full"));
  await writeFile(join(out, "harness.json"), `${JSON.stringify({ ...run, summary: summarise(run) }, null, 2)}\n`);
  await writeFile(join(out, "harness.svg"), chartOf(run));
  console.log(`${markdownOf(run, "brief")}\nWrote harness.md, harness.json and harness.svg in ${out}`);
  // A model's wrong answer is a finding, and a script's is a fault in the product or the harness.
  if (run.stopped || (isScripted(run) && run.attempts.some(({ correct }) => !correct))) process.exitCode = 1;
}
