import { defineTool, ToolError } from "@spangate/core";
import { sql } from "@spangate/store";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { identifier } from "../records/identify.ts";
import { type JsonObject, storageFault } from "../records/storable.ts";
import { findSpans } from "../traces/references.ts";
import { appendExamples, appended } from "./append.ts";
import { type NewExample, newExample, splitNames } from "./example.ts";
import { jsonObject } from "./json-object.ts";
import { changeDataset, changeInput } from "./versions.ts";

const spanChoice = newExample.partial().extend({ span_id: identifier, trace_id: identifier.optional() });
type SpanChoice = z.output<typeof spanChoice>;

/** A JSON object is used as it is, so that its keys can fill a prompt's variables. Other text goes under `key`. */
function toObject(key: string, text: string | null): JsonObject {
  if (text === null) return {};
  const object = jsonObject(text);
  return object && !storageFault(object) ? object : { [key]: text };
}

async function examplesFromSpans(
  context: ToolContext,
  choices: readonly SpanChoice[],
): Promise<(NewExample & { span_rowid: number })[]> {
  const { store, caller } = context;
  const rowids = (await findSpans(context, choices)).map(({ id }) => id);
  const rows = await store.db
    .selectFrom(store.relation("spans", caller).as("s"))
    .select(["id", "input", "output", "project", "trace_id", "span_id"])
    .select(["name as span_name", "span_kind", "status_code", "status_message", "model"])
    .where(store.backend.isAnyOf(sql.ref("s.id"), rowids))
    .execute();
  const byId = new Map(rows.map((row) => [row.id, row]));
  return choices.map((own, index) => {
    const span = byId.get(rowids[index] as number);
    if (!span) throw new ToolError("not_found", `The span "${own.span_id}" has just been deleted.`);
    const { id, input, output, ...origin } = span;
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
    span_ids: z.array(identifier).default([]),
    spans: z.array(spanChoice).default([]).describe("To give a span's trace, or the output that it should have had"),
    splits: splitNames.optional(),
  }),
  output: appended,
  async run(input, context: ToolContext) {
    const { splits } = input;
    const choices = [...input.span_ids.map((span_id) => ({ span_id })), ...input.spans].map((span) => ({
      splits,
      ...span,
    }));
    if (choices.length === 0) throw new ToolError("invalid_input", "span_ids and spans are both empty.");
    const writable = context.store.writable();
    const examples = await examplesFromSpans(context, choices);
    return changeDataset(writable, input, (db, dataset) =>
      appendExamples(db, dataset, examples, input.version_description),
    );
  },
});
