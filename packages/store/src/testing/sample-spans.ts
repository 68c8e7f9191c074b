import { insertMany } from "../insert-many.ts";
import type { Store } from "../store.ts";
import { json, time } from "../values.ts";

/**
 * Adds a synthetic project of `count` spans straight to the tables, for tests below the span writer.
 * Span `n` starts `n` minutes into 2026 and takes `n + 0.5` ms. Even ones are LLM calls and odd ones tool calls,
 * each pair is a trace, and each LLM call has an annotation.
 */
export async function addSampleSpans({ db }: Store, project: string, count: number): Promise<void> {
  const at = (n: number, micros = 0): ReturnType<typeof time> =>
    time(BigInt(Date.UTC(2026, 0, 1, 0, n)) * 1_000_000n + BigInt(micros) * 1000n);
  const { id } = await db.insertInto("projects").values({ name: project }).returning("id").executeTakeFirstOrThrow();
  const numbers = Array.from({ length: count }, (_, n) => n);
  const number = (n: number): number => id * 1_000_000 + n;
  const roots = numbers.filter((n) => n % 2 === 0);
  const [model, tool_name] = [`${project}-model`, `${project}-tool`];
  const traces = roots.map((n) => ({
    id: number(n),
    project_rowid: id,
    trace_id: `trace-${number(n)}`,
    start_time: at(n),
    end_time: at(n + 2),
  }));
  const spans = numbers.map((n) => ({
    id: number(n),
    trace_rowid: number(n - (n % 2)),
    trace_id: `trace-${number(n - (n % 2))}`,
    span_id: `span-${number(n)}`,
    project,
    start_time: at(n),
    end_time: at(n, n * 1000 + 500),
    latency_ms: n + 0.5,
    ...(n % 2 === 0
      ? { name: "chat", span_kind: "LLM", model }
      : { name: "call", span_kind: "TOOL", tool_name, parent_id: `span-${number(n - 1)}` }),
  }));
  const payloads = numbers.map((n) => ({
    span_rowid: number(n),
    attributes: json<Record<string, unknown>>(
      n % 2 === 0
        ? { llm: { model_name: model, input_messages: [{ message: { role: "user" } }] }, [project]: { flag: true } }
        : { tool: { name: tool_name } },
    ),
    events: json([]),
    links: json([]),
    resource: json({}),
  }));
  const annotations = roots.map((n) => ({
    span_rowid: number(n),
    project,
    name: `${project}_quality`,
    label: n % 4 === 0 ? "good" : "bad",
    score: n % 4 === 0 ? 1 : 0,
    annotator_kind: "CODE" as const,
  }));
  await insertMany(db, "traces", traces);
  await insertMany(db, "spans", spans);
  await insertMany(db, "span_payloads", payloads);
  await insertMany(db, "span_annotations", annotations);
}
