import { setTimeout as sleep } from "node:timers/promises";
import { defaultLimits, messageOf } from "@spangate/core";
import { stdioMock } from "@spangate/gateway/testing";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { type Client, createClient } from "../client.ts";
import { dataTrials } from "../limits/data.ts";
import { programTrials } from "../limits/programs.ts";
import { sqliteMemoryTrial, statementTrials } from "../limits/statements.ts";
import type { Fault, Trial } from "../limits/trial.ts";
import type { PhaseContext } from "../phase.ts";
import { count, type Report } from "../report.ts";
import { type Rig, startRig } from "../rig.ts";

/** One server meets every trial in turn, so this covers what the collector has yet to free of the earlier ones. */
const MOST_SERVER_MB = 2048;
const MOST_REFUSAL_MS = 15_000;
const MOST_STALL_MS = 5000;

const allTrials = [...programTrials, ...statementTrials, sqliteMemoryTrial, ...dataTrials];

/** Another caller, who keeps sending a small program. Gives its longest wait. */
async function bystander(client: Client, signal: AbortSignal): Promise<number> {
  let longestMs = 0;
  for (let since = performance.now(); !signal.aborted; ) {
    const { code } = await client.run("1");
    longestMs = Math.max(longestMs, performance.now() - since);
    await sleep(50);
    if (code === "ok") since = performance.now();
  }
  return longestMs;
}

const nameOf = ({ limit, variant, lowered }: Trial): string =>
  `\`${limit}\`${lowered ? ` set to ${count(lowered)}` : ""}${variant ? `, ${variant}` : ""}`;

function attempt(trial: Trial, side: "below" | "above", client: Client): Promise<Fault> {
  return trial[side](client, trial.lowered ?? defaultLimits[trial.limit])
    .catch(messageOf)
    .then((fault) => fault && `${side}: ${fault}`);
}

async function measure(trial: Trial, rig: Rig, report: Report, slack: number): Promise<void> {
  const client = createClient(rig);
  await client.run("1");
  const over = new AbortController();
  const stall = bystander(createClient(rig), over.signal);
  rig.takePeakMb();
  const below = await attempt(trial, "below", client);
  const since = performance.now();
  const above = await attempt(trial, "above", client);
  const aboveMs = performance.now() - since;
  over.abort();
  const [stallMs, peakMb] = [await stall, rig.takePeakMb()];
  const faults = [below, above].filter(Boolean);
  const isBounded = aboveMs < MOST_REFUSAL_MS * slack && stallMs < MOST_STALL_MS * slack && peakMb < MOST_SERVER_MB;
  const figure = `${count(aboveMs)} ms, ${count(stallMs)} ms, ${count(peakMb)} MB`;
  report.promise(nameOf(trial), faults.length === 0 && isBounded, [figure, ...faults].join("; "));
}

async function outwait(trial: Trial, rig: Rig, report: Report): Promise<void> {
  const client = createClient(rig);
  const faults = [await attempt(trial, "below", client), await attempt(trial, "above", client)].filter(Boolean);
  report.promise(nameOf(trial), faults.length === 0, faults.join("; ") || "yes");
}

/** Each limit just below and far above. The figures: time to settle the far side, another caller's longest wait, peak memory. */
export async function limits({ backend, database, report, slack, limit: chosen }: PhaseContext): Promise<void> {
  // A dataset's file is read by a command, never by the server.
  const served = Object.keys(defaultLimits).filter((key) => key !== "datasetFileBytes");
  const untried = (chosen ?? served).filter((key) => !allTrials.some(({ limit }) => limit === key));
  report.promise("Every limit has a trial", untried.length === 0, untried.join(", ") || "yes");
  const trials = allTrials.filter(
    (trial) => (chosen?.includes(trial.limit) ?? true) && (backend === "sqlite" || trial !== sqliteMemoryTrial),
  );

  await using models = await startModelServer();
  const small = { id: "small", cost_per_1k_input: 0, cost_per_1k_output: 1 };
  const config = {
    mcpServers: { mock: stdioMock() },
    providers: { local: localProvider(models, { models: [small] }) },
  };

  await using rig = await startRig(database.newStore(), config);
  async function run(trial: Trial): Promise<void> {
    const lowered = { ...config, limits: { [trial.limit]: trial.lowered } };
    await using own = trial.lowered ? await startRig(database.newStore(), lowered) : undefined;
    await (trial.waits ? outwait : measure)(trial, own ?? rig, report, slack);
  }
  async function runInTurn(): Promise<void> {
    for (const trial of trials) if (!trial.waits) await run(trial);
  }
  await Promise.all([runInTurn(), ...trials.filter(({ waits }) => waits).map(run)]);
  await rig.finish(report);
}
