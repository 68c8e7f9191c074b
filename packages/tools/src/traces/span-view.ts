import { z } from "zod";
import { annotationsBy, readSpanAnnotations, spanAnnotation } from "../annotations/read.ts";
import type { ToolContext } from "../context.ts";
import { globalId } from "../global-id.ts";
import { among } from "./conditions.ts";
import { inOrder } from "./keyset.ts";
import { beyondScope, visible } from "./scope.ts";
import { statusCode } from "./span-filter.ts";

const text = z.string().nullable();
const amount = z.number().nullable();
const object = z.record(z.string(), z.unknown());

const basics = z.object({
  id: z.string(),
  span_id: z.string(),
  trace_id: z.string(),
  parent_id: text,
  project: z.string(),
  session_id: text,
  name: z.string(),
  span_kind: z.string(),
  start_time: z.string(),
  end_time: z.string(),
  latency_ms: z.number(),
  status_code: statusCode,
  status_message: z.string(),
  model: text,
  provider: text,
  tool_name: text,
  input_tokens: amount,
  output_tokens: amount,
  cached_tokens: amount,
  cost_usd: amount,
});
const payloads = z.object({ input: text, output: text, attributes: object, events: z.array(object) });
const onRequest = z.object({
  resource: object.nullable(),
  links: z.array(object).nullable(),
  scope: object.nullable(),
});

export const span = basics.extend({
  ...payloads.partial().shape,
  ...onRequest.partial().shape,
  annotations: z.array(spanAnnotation).optional(),
});
export type Span = z.output<typeof span>;

const field = basics.extend({ ...payloads.shape, ...onRequest.shape }).keyof();

export const includeAnnotations = z.boolean().default(false);

export const spanViewInput = {
  include_annotations: includeAnnotations,
  include_payloads: z.boolean().default(true).describe("False leaves out input, output, attributes and events"),
  fields: z.array(field).min(1).optional().describe("Only these fields"),
};
type SpanView = z.output<z.ZodObject<typeof spanViewInput>>;

/** Spans can hold megabytes, so few are read at a time and a page's size is known before it is far past its limit. */
const HEAVY_CHUNK = 25;
const LIGHT_CHUNK = 1000;

export interface ReadSpans {
  readonly spans: Map<number, Span>;
  /** How many of the ids were read: fewer than all when they passed `limits.statementResultBytes`, but at least one. */
  readonly count: number;
}

/** Reads spans that the caller has been found to see, in the order of their row ids. */
export async function readSpans(context: ToolContext, ids: readonly number[], view: SpanView): Promise<ReadSpans> {
  const fields = view.fields ?? [...basics.keyof().options, ...(view.include_payloads ? payloads.keyof().options : [])];
  const size = fields.every((name) => name in basics.shape) ? LIGHT_CHUNK : HEAVY_CHUNK;
  const spans = new Map<number, Span>();
  let room = context.limits.statementResultBytes;
  for (let start = 0; start < ids.length; start += size) {
    context.signal.throwIfAborted();
    const chunk = ids.slice(start, start + size);
    const rows = await context.store.db
      .selectFrom(visible(beyondScope(context), "spans", "s"))
      .select([...new Set(["id" as const, ...fields])])
      .where(among(context, "s.id", chunk))
      .execute();
    const annotationsOf = view.include_annotations
      ? annotationsBy("span", await readSpanAnnotations(context, "s.id", chunk))
      : undefined;
    for (const { id, ...row } of inOrder(chunk, rows)) {
      const shown = {
        id: fields.includes("id") ? globalId("Span", id) : undefined,
        ...row,
        annotations: annotationsOf?.(id),
      };
      room -= Buffer.byteLength(JSON.stringify(shown));
      if (room < 0 && spans.size > 0) return { spans, count: start + chunk.indexOf(id) };
      spans.set(id, shown as Span);
    }
  }
  return { spans, count: ids.length };
}
