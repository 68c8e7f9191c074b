import { setTimeout as sleep } from "node:timers/promises";
import { encodeOtlp, generateTraces, type Random } from "@spangate/traces";
import type { Answer, Client } from "./client.ts";
import { eventually } from "./processes.ts";
import { goodPrograms, runaways } from "./programs.ts";
import { count, type Report } from "./report.ts";

const SPANS_A_REQUEST = 512;
const RUNAWAY_TIMEOUT_MS = 1000;
const BACK_OFF_MS = 100;
const PAGE_ROWS = 50_000;

export interface Mix {
  readonly exporters?: number;
  readonly writers?: number;
  /** Clients that send programs back to back. */
  readonly agents?: number;
  /** The chance that a program is a runaway. */
  readonly runaways?: number;
}

type Kind = "export" | "write" | "good" | "runaway";

/** Clients that work until they are stopped, with a ledger of all that the server acknowledged to them. */
export interface Traffic extends Disposable {
  /** How many answers of a kind had this code. */
  tally(kind: Kind, code: string): number;
  /** Whether every kind of client succeeds again from now. */
  progresses(): Promise<boolean>;
  /** The longest that a good program waited for its value. */
  slowestGoodMs(): number;
  /** Stops the clients, and checks the ledger against the store. */
  settle(report: Report): Promise<void>;
}

export function startTraffic(client: Client, random: Random, mix: Mix): Traffic {
  const tallies = new Map<string, number>();
  const wrong: string[] = [];
  const spans = new Set<string>();
  const writes = new Set<string>();
  let slowestGoodMs = 0;
  let serial = 0;
  let stopped = false;

  const tally: Traffic["tally"] = (kind, code) => tallies.get(`${kind} ${code}`) ?? 0;

  async function judge(kind: Kind, { code, text }: Answer, isRight = code === "ok"): Promise<boolean> {
    tallies.set(`${kind} ${code}`, tally(kind, code) + 1);
    if (isRight) return true;
    if (code !== "unavailable" && code !== "killed") wrong.push(`${kind}: ${code}: ${text.slice(0, 200)}`);
    await sleep(BACK_OFF_MS);
    return false;
  }

  /** Sends a batch until it is acknowledged, as an exporter does. */
  async function exportSpans(): Promise<void> {
    const traces = generateTraces({ seed: random.int(0, 2 ** 31), spans: SPANS_A_REQUEST, project: "soak" });
    const batch = [...traces].flatMap((trace) => trace.spans);
    const body = encodeOtlp(batch, "protobuf");
    while (!(await judge("export", await client.otlp(body)))) if (stopped) return;
    for (const { spanId } of batch) spans.add(spanId);
  }

  async function write(): Promise<void> {
    const input = { name: `soak_${++serial}`, template: "Hello" };
    const answer = random.chance(0.5)
      ? client.run(`return await upsertPrompt(${JSON.stringify(input)})`)
      : client.api("tools/upsertPrompt", input);
    if (await judge("write", await answer)) writes.add(input.name);
  }

  async function runProgram(): Promise<void> {
    if (random.chance(mix.runaways ?? 0)) {
      const answer = await client.run(random.pick(runaways), RUNAWAY_TIMEOUT_MS);
      await judge("runaway", answer, /^(timeout|limit)$/.test(answer.code) && answer.text.includes("limits."));
      return;
    }
    const { code, shows } = random.pick(goodPrograms)(++serial);
    const since = performance.now();
    const answer = await client.run(code);
    if (await judge("good", answer, answer.code === "ok" && answer.text.includes(shows)))
      slowestGoodMs = Math.max(slowestGoodMs, performance.now() - since);
  }

  const roles = [
    { kind: "export", clients: mix.exporters ?? 0, step: exportSpans },
    { kind: "write", clients: mix.writers ?? 0, step: write },
    { kind: "good", clients: mix.agents ?? 0, step: runProgram },
  ] as const;
  const working = Promise.all(
    roles.flatMap(({ clients, step }) =>
      Array.from({ length: clients }, async () => {
        while (!stopped) await step();
      }),
    ),
  );
  // `settle` reports it.
  working.catch(() => {});

  async function checkKept(report: Report, what: string, ledger: Set<string>, from: string): Promise<void> {
    const stored: string[] = [];
    for (let after = 0, more = true; more; ) {
      const { rows } = await client.value<{ rows: { id: number; k: string }[] }>(
        `return executeSql("SELECT id, ${from} WHERE id > ${after} ORDER BY id LIMIT ${PAGE_ROWS}")`,
      );
      for (const { k } of rows) stored.push(k);
      after = rows.at(-1)?.id ?? after;
      more = rows.length === PAGE_ROWS;
    }
    const distinct = new Set(stored);
    const [lost, doubled] = [ledger.difference(distinct).size, stored.length - distinct.size];
    const figure = `${lost} of ${count(ledger.size)}${doubled > 0 ? `, and ${doubled} stored twice` : ""}`;
    report.promise(`No acknowledged ${what} is lost`, ledger.size > 0 && lost + doubled === 0, figure);
  }

  return {
    tally,
    slowestGoodMs: () => slowestGoodMs,
    progresses() {
      const before = roles.filter(({ clients }) => clients > 0).map(({ kind }) => ({ kind, done: tally(kind, "ok") }));
      return eventually(() => before.every(({ kind, done }) => tally(kind, "ok") > done), 60_000);
    },
    async settle(report) {
      stopped = true;
      await working;
      const total = (ending: string): number =>
        [...tallies].reduce((sum, [key, times]) => sum + (key.endsWith(ending) ? times : 0), 0);
      const cut = total("killed") > 0 ? `, ${count(total("killed"))} cut by a kill` : "";
      const faults = wrong.length > 0 ? `; ${wrong.length} wrong: ${[...new Set(wrong)].slice(0, 3).join("; ")}` : "";
      report.promise(
        "Each request is answered, or told to retry",
        wrong.length === 0,
        `${count(total(""))} sent, ${count(total("unavailable"))} told to retry${cut}${faults}`,
      );
      if (mix.exporters) await checkKept(report, "span", spans, "span_id AS k FROM spans");
      if (mix.writers) await checkKept(report, "write", writes, "name AS k FROM prompts");
    },
    [Symbol.dispose]() {
      stopped = true;
    },
  };
}
