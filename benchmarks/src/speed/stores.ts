import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { localCaller } from "@spangate/core";
import { type Store, sql } from "@spangate/store";
import { openAt, openTestStore, writePhoenixLayout } from "@spangate/store/testing";
import { createSpanWriter, type GeneratedTrace, generateTraces } from "@spangate/traces";
import { type Answers, answerKey, generatedSubject, readGenerated } from "../questions/index.ts";
import type { Bench } from "./bench.ts";

export const subject = generatedSubject("demo");

/** A generated project in a SQLite file, with the exact answers to the questions. */
export interface CachedStore {
  readonly spans: number;
  readonly db: string;
  readonly answers: Answers;
}

const SPANS_PER_WRITE = 2000;

export function* batchesOf(traces: Iterable<GeneratedTrace>, spans: number): Generator<GeneratedTrace> {
  let batch: GeneratedTrace = { spans: [], annotations: [] };
  for (const trace of traces) {
    batch.spans.push(...trace.spans);
    batch.annotations.push(...trace.annotations);
    if (batch.spans.length < spans) continue;
    yield batch;
    batch = { spans: [], annotations: [] };
  }
  if (batch.spans.length > 0) yield batch;
}

export async function fill(store: Store, seed: number, spans: number): Promise<Answers> {
  const key = answerKey(subject);
  const writer = createSpanWriter(store);
  const options = { project: subject.project, caller: localCaller };
  const traces = generateTraces({ seed, spans }).map((trace) => {
    key.add(readGenerated(trace));
    return trace;
  });
  for (const batch of batchesOf(traces, SPANS_PER_WRITE)) {
    await writer.write(batch.spans, options);
    await writer.annotate(batch.annotations, options);
  }
  await store.refreshStatistics();
  return key.answers();
}

/** Changes with the schema and with what the generator makes of this seed. */
async function fingerprint(seed: number): Promise<string> {
  await using store = await openTestStore("sqlite");
  const { rows } = await sql`select sql from sqlite_schema order by name`.execute(store.db);
  const sample = JSON.stringify([rows, ...generateTraces({ seed, spans: 200 })], (_, value) =>
    typeof value === "bigint" ? String(value) : value,
  );
  return createHash("sha256").update(sample).digest("hex").slice(0, 10);
}

/** Builds the store unless it is cached. One copy is kept of each size, since a large one takes gigabytes. */
export async function cachedStore(cache: string, seed: number, spans: number): Promise<CachedStore> {
  const prefix = `spans-${spans}-`;
  const folder = join(cache, `${prefix}seed-${seed}-${await fingerprint(seed)}`);
  const db = join(folder, "spangate.db");
  const answers = join(folder, "answers.json");
  if (!existsSync(answers)) {
    console.error(`Generating ${spans.toLocaleString("en")} spans in ${folder}`);
    await mkdir(cache, { recursive: true });
    for (const name of await readdir(cache))
      if (name.startsWith(prefix)) await rm(join(cache, name), { recursive: true });
    await mkdir(folder);
    await using store = await openAt({ db });
    await writeFile(answers, JSON.stringify(await fill(store, seed, spans)));
  }
  return { spans, db, answers: JSON.parse(await readFile(answers, "utf8")) };
}

/** The same rows in Phoenix's layout, in a file beside the store. */
export async function phoenixCopy({ db }: CachedStore): Promise<string> {
  const copy = join(db, "../phoenix.db");
  const whole = `${copy}.whole`;
  if (existsSync(whole)) return copy;
  console.error(`Writing Phoenix's layout to ${copy}`);
  await rm(copy, { force: true });
  await using store = await openAt({ db });
  await writePhoenixLayout(store, { db: copy });
  await writeFile(whole, "");
  return copy;
}

export const smallStore = ({ cache, seed, spans }: Bench): Promise<CachedStore> =>
  cachedStore(cache, seed, Math.min(...spans));

/** For work that writes, or that leaves an audit trail long enough to matter to the next run. */
export async function scratchCopy(store: CachedStore, folder: string): Promise<CachedStore> {
  const db = join(folder, `copy-${store.spans}.db`);
  await copyFile(store.db, db);
  return { ...store, db };
}
