import { context, SpanStatusCode, trace } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, type SpanExporter, TracerProvider } from "@opentelemetry/sdk-trace";
import type { App } from "../../app.ts";

const columns = [
  "trace_id",
  "span_id",
  "parent_id",
  "name",
  "project",
  "status_code",
  "model",
  "input_tokens",
  "latency_ms",
] as const;

type Row = Record<(typeof columns)[number], unknown>;

/** Records a trace with the official SDK, exports it, and gives the rows that it should become. */
export async function exportWithSdk(exporter: SpanExporter, project = "shop"): Promise<Row[]> {
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ "service.name": "shop" }),
    spanProcessors: [new BatchSpanProcessor({ exporter })],
  });
  const tracer = provider.getTracer("test");
  const root = tracer.startSpan("agent", { startTime: [1_768_467_600, 0] });
  const attributes = { "openinference.span.kind": "LLM", "llm.model_name": "gpt-4o", "llm.token_count.prompt": 300 };
  const call = tracer.startSpan(
    "chat",
    { startTime: [1_768_467_600, 500_000], attributes },
    trace.setSpan(context.active(), root),
  );
  call.setStatus({ code: SpanStatusCode.ERROR }).end([1_768_467_601, 0]);
  root.end([1_768_467_602, 0]);
  await provider.forceFlush().finally(() => provider.shutdown());
  const { traceId: trace_id, spanId } = root.spanContext();
  return [
    {
      trace_id,
      project,
      span_id: spanId,
      parent_id: null,
      name: "agent",
      status_code: "UNSET",
      model: null,
      input_tokens: null,
      latency_ms: 2000,
    },
    {
      trace_id,
      project,
      span_id: call.spanContext().spanId,
      parent_id: spanId,
      name: "chat",
      status_code: "ERROR",
      model: "gpt-4o",
      input_tokens: 300,
      latency_ms: 999.5,
    },
  ];
}

export function storedSpans({ store }: App, traceId?: string): Promise<Row[]> {
  const spans = store.db.selectFrom("spans").select(columns).orderBy("start_time");
  return (traceId ? spans.where("trace_id", "=", traceId) : spans).execute();
}
