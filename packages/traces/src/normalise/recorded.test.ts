import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { defaultLimits, localCaller } from "@spangate/core";
import { backends, openTestStore } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { createSpanWriter } from "../index.ts";
import { readFile } from "../readers/files/read-file.ts";

const folder = join(import.meta.dirname, "../../../../../shared/traces");

const genAi = [["gen_ai.usage.input_tokens"], ["gen_ai.usage.output_tokens"]];
const openLLMetry = [["gen_ai.usage.prompt_tokens"], ["gen_ai.usage.completion_tokens"]];
const openInference = [["llm.token_count.prompt"], ["llm.token_count.completion"]];
const claudeCode = [["input_tokens", "cache_read_tokens", "cache_creation_tokens"], ["output_tokens"]];

/** Each file, the names of the spans that are its model calls, and the attributes that add up to their tokens. */
const recordings = [
  ["jaeger/kagent-helm.json", /^openai\.chat$/, openLLMetry],
  [
    "jaeger/kagent-helm-3.json",
    /^openai\.chat$/,
    [
      [...genAi[0], ...openLLMetry[0]],
      [...genAi[1], ...openLLMetry[1]],
    ],
  ],
  ["otlp-json/tempo-kagent-adk.json", /^openai\.chat$/, genAi],
  ["otlp-json/prism-rag-earnings.json", /^ChatOpenAI$/, openInference],
  ["otlp-json/prism-smol-deep-research.json", /^ChatCompletion$/, openInference],
  ["otlp-json/spoor-claude-code.json", /llm_request$/, claudeCode],
  ["otlp-protobuf/plumbline-claude-code.pb", /llm_request$/, claudeCode],
  ["otlp-jsonl/sideseat-vercel.jsonl.gz", /\.doGenerate$|InvokeModel$/, genAi],
  ["otlp-jsonl/strands-collector-file-exporter.jsonl", /^chat$/, genAi],
  ["phoenix-dataframe/thesis-llm-spans.jsonl", /LLM/, openInference],
  ["span-json/any-agent-google.json", /^call_llm/, genAi],
  ["span-json/strands-evals-adk.json", /^generate_content/, genAi],
  ["span-json/strands-evals-claude-agent-sdk.json", /\.query$/, openInference],
  ["span-json/strands-evals-openai-agents-openinference.json", /^response$/, openInference],
  ["span-json/strands-evals-smolagents.json", /\.generate$/, openInference],
  ["span-json/vercel-ai-v6-js-spans.json", /\.do[A-Z]/, [[...genAi[0], "ai.usage.tokens"], genAi[1]]],
  ["derived/phoenix-rest-spans.json", /^ChatCompletion$/, openInference],
  ["derived/phoenix-rest-otlpv1.json", /^chat$/, genAi],
  ["derived/phoenix-dataframe.parquet", /^ChatOpenAI$/, openInference],
  ["derived/strands-console-exporter.log", /^chat$/, genAi],
];

async function spansOf(file) {
  const path = join(folder, file);
  const findings = await Array.fromAsync(
    readFile(createReadStream(path), { path, windowBytes: 1 << 22, maxBytes: defaultLimits.otlpBytes }),
  );
  return findings.flatMap((finding) => finding.spans ?? []);
}

const total = (rows, keys) =>
  rows.flatMap((row) => keys.map((key) => Number(row[key] ?? 0))).reduce((sum, count) => sum + count, 0);

describe.each(backends)("recorded traces on %s", (backend) => {
  test("give the token totals of their model calls, each of which has a kind and a model", async ({ skip }) => {
    skip(!existsSync(folder), `${folder} is absent`);
    await using store = await openTestStore(backend);
    for (const [file, isCall, [inputKeys, outputKeys]] of recordings) {
      const spans = await spansOf(file);
      await store.db.deleteFrom("projects").execute();
      await createSpanWriter(store).write(spans, { caller: localCaller });
      const rows = await store.db.selectFrom("spans").selectAll().execute();
      const calls = new Map(
        spans.filter((span) => isCall.test(span.name)).map((span) => [span.spanId, span.attributes]),
      );
      expect(calls.size, file).toBeGreaterThan(0);
      expect
        .soft([total(rows, ["input_tokens"]), total(rows, ["output_tokens"])], file)
        .toEqual([total([...calls.values()], inputKeys), total([...calls.values()], outputKeys)]);
      const unread = rows.filter(
        (row) => calls.has(row.span_id) && (row.span_kind === "UNKNOWN" || row.model === null),
      );
      expect.soft(unread, file).toEqual([]);
    }
  });
});
