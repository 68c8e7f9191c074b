import { type Caller, defineTool, ToolError } from "@spangate/core";
import type { Store } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { inBatches } from "../records/db.ts";
import { type JsonObject, storageFault, storedName } from "../records/storable.ts";
import { appendExamples, appended } from "./append.ts";
import { jsonObject } from "./exact-json.ts";
import { type NewExample, newExample, splitNames } from "./example.ts";
import { changeDataset, changeInput } from "./versions.ts";

const spanChoice = newExample.partial().extend({ span_id: storedName, trace_id: storedName.optional() });
type SpanChoice = z.output<typeof spanChoice>;

/** A JSON object is used as it is, so that its keys can fill a prompt's variables. Other text goes under `key`. */
function toObject(key: string, text: string | null): JsonObject {
  if (text === null) return {};
  const object = jsonObject(text);
  return object && !storageFault(object) ? object : { [key]: text };
}

async function examplesFromSpans(
  store: Store,
  caller: Caller,
  choices: readonly (SpanChoice & { field: string })[],
): Promise<(NewExample & { span_rowid: number })[]> {
  const rows = await inBatches([...new Set(choices.map(({ span_id }) => span_id))], (batch) =>
    store.db
      .selectFrom(store.relation("spans", caller).as("s"))
      .select(["id", "input", "output", "project", "trace_id", "span_id"])
      .select(["name as span_name", "span_kind", "status_code", "status_message", "model"])
      .where("span_id", "in", batch)
      .execute(),
  );
  const bySpanId = Map.groupBy(rows, (row) => row.span_id);
  return choices.map(({ field, span_id, trace_id, ...own }) => {
    const matches = bySpanId.get(span_id)?.filter((row) => trace_id === undefined || row.trace_id === trace_id) ?? [];
    if (!matches[0]) {
      throw new ToolError(
        "not_found",
        `${field}: no span has the id "${span_id}"${trace_id ? ` in the trace "${trace_id}"` : ""}.`,
        "Use the column spans.span_id.",
      );
    }
    if (matches.length > 1) {
      throw new ToolError(
        "conflict",
        `${field}: ${matches.length} traces have a span "${span_id}".`,
        "Pass spans: [{span_id, trace_id}].",
      );
    }
    const { id, input, output, ...origin } = matches[0];
    return {
      span_rowid: id,
      input: own.input ?? toObject("input", input),
      output: own.output ?? toObject("output", output),
      metadata: { ...Object.fromEntries(Object.entries(origin).filter(([, value]) => value)), ...own.metadata },
      splits: own.splits,
    };
  });
}

export const addSpansToDataset = defineTool({
  name: "addSpansToDataset",
  summary: "Copy spans' input and output into a dataset as examples, which link to their spans and outlive them.",
  effect: "write",
  input: changeInput.extend({
    span_ids: z.array(storedName).default([]),
    spans: z.array(spanChoice).default([]).describe("To give a span's trace, or the output that it should have had"),
    splits: splitNames.optional(),
  }),
  output: appended,
  async run(input, { store, caller }: ToolContext) {
    const { splits } = input;
    const choices = [
      ...input.span_ids.map((span_id, index) => ({ splits, span_id, field: `span_ids[${index}]` })),
      ...input.spans.map((span, index) => ({ splits, ...span, field: `spans[${index}]` })),
    ];
    if (choices.length === 0) throw new ToolError("invalid_input", "span_ids and spans are both empty.");
    const writable = store.writable();
    const examples = await examplesFromSpans(store, caller, choices);
    return changeDataset(writable, input, (db, dataset) =>
      appendExamples(db, dataset, examples, input.version_description),
    );
  },
});
