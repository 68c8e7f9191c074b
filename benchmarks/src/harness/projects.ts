import { once } from "node:events";
import { text } from "node:stream/consumers";
import { localCaller } from "@spangate/core";
import { openAt } from "@spangate/store/testing";
import { createSpanWriter, type GeneratedTrace, generateTraces } from "@spangate/traces";
import { percentile } from "../questions/arithmetic.ts";
import { type Answers, answerKey, generatedSubject, readGenerated, type Subject } from "../questions/index.ts";
import { readTrail } from "../questions/trail.ts";
import { spawnSpangate } from "./server.ts";

export type Source = { readonly trail: string } | { readonly seed: number; readonly spans: number };

/** A project that is in the store, with its exact answers. */
export interface Project {
  readonly description: string;
  readonly subject: Subject;
  readonly answers: Answers;
}

const TRACES_PER_WRITE = 200;

async function loadGenerated(db: string, seed: number, spans: number): Promise<Project> {
  const subject = generatedSubject("demo");
  const key = answerKey(subject);
  const store = await openAt({ db });
  try {
    const writer = createSpanWriter(store);
    const options = { project: subject.project, caller: localCaller };
    const batch: GeneratedTrace[] = [];
    const flush = async (): Promise<void> => {
      const traces = batch.splice(0);
      await writer.write(
        traces.flatMap((trace) => trace.spans),
        options,
      );
      await writer.annotate(
        traces.flatMap((trace) => trace.annotations),
        options,
      );
    };
    for (const trace of generateTraces({ seed, spans })) {
      key.add(readGenerated(trace));
      if (batch.push(trace) === TRACES_PER_WRITE) await flush();
    }
    await flush();
    await store.refreshStatistics();
  } finally {
    await store.close();
  }
  return {
    description: `${spans.toLocaleString("en")} synthetic spans, seed ${seed}`,
    subject,
    answers: key.answers(),
  };
}

async function loadTrail(home: string, db: string, folder: string): Promise<Project> {
  const { traces, files } = await readTrail(folder);
  const starts = traces.flatMap(({ spans }) => spans.map(({ startUs }) => startUs));
  const middleSecond = Math.floor((percentile(starts, 50) ?? 0) / 1e6);
  const subject = { project: "trail-gaia", splitAt: new Date(middleSecond * 1000).toISOString().replace(".000", "") };
  const key = answerKey(subject);
  for (const trace of traces) key.add(trace);
  const child = spawnSpangate(home, ["import", "--db", db, "--project", subject.project, "--", ...files]);
  const [summary, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
  if (status !== 0) throw new Error(`${folder} could not be imported whole.\n${summary}`);
  return {
    description: `${starts.length.toLocaleString("en")} spans of TRAIL (Patronus AI)`,
    subject,
    answers: key.answers(),
  };
}

export function loadProject(home: string, db: string, source: Source): Promise<Project> {
  return "trail" in source ? loadTrail(home, db, source.trail) : loadGenerated(db, source.seed, source.spans);
}
