import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Label, readAttributes, type Span, type Trace } from "./trace.ts";

interface TrailSpan {
  readonly span_id: string;
  readonly parent_span_id?: string | null;
  readonly span_name: string;
  readonly timestamp: string;
  readonly duration: string;
  readonly status_code?: string;
  readonly span_attributes?: Record<string, unknown>;
  readonly child_spans?: readonly TrailSpan[];
}

/** A trace file has `spans`, and a label file `errors` or `scores`. */
interface TrailFile {
  readonly trace_id?: string;
  readonly spans?: readonly TrailSpan[];
  readonly errors?: readonly { category?: string; location?: string; impact?: string }[];
  readonly scores?: readonly { reliability_score?: number | string | null }[];
}

const impactScores: Readonly<Record<string, number>> = { LOW: 0.3, MEDIUM: 0.6, HIGH: 1 };

async function parseFile(path: string): Promise<TrailFile | null> {
  // TRAIL's label files hold raw control characters and trailing commas.
  const text = new TextDecoder().decode(await readFile(path)).replace(/\p{Cc}/gu, " ");
  try {
    return JSON.parse(text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|,(?=\s*[\]}])/g, "$1"));
  } catch (error) {
    throw new Error(`${path} is not JSON (${(error as Error).message}). Download it again, or move it away.`);
  }
}

function durationMs(iso: string): number {
  const parts = /^P(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$/.exec(iso);
  if (!parts) throw new Error(`The duration ${iso} is not ISO 8601.`);
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = parts.slice(1).map((part) => Number(part ?? 0));
  return Math.round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1e6) / 1000;
}

function microseconds(iso: string): number {
  const [, whole, fraction = "", zone] = /^(.{19})(\.\d+)?(.*)$/.exec(iso) ?? [];
  return Date.parse(`${whole}${zone || "Z"}`) * 1000 + Math.round(Number(fraction) * 1e6);
}

function collect(nested: readonly TrailSpan[], into: Map<string, Span>): void {
  for (const span of nested) {
    if (!into.has(span.span_id)) {
      into.set(span.span_id, {
        id: span.span_id,
        parentId: span.parent_span_id || null,
        name: span.span_name,
        startUs: microseconds(span.timestamp),
        ms: durationMs(span.duration),
        failed: span.status_code?.toUpperCase() === "ERROR",
        ...readAttributes(span.span_attributes ?? {}),
      });
    }
    collect(span.child_spans ?? [], into);
  }
}

function labelsOf({ errors = [], scores = [] }: TrailFile, spans: ReadonlyMap<string, Span>): Label[] {
  const reliability = Number.parseFloat(String(scores[0]?.reliability_score));
  return [
    ...errors
      .filter(({ location }) => spans.has(location?.trim() ?? ""))
      .map(({ category, impact }) => ({
        name: "trail_error",
        label: category?.trim() ?? null,
        score: impactScores[impact?.trim().toUpperCase() ?? ""] ?? null,
      })),
    ...(Number.isNaN(reliability) ? [] : [{ name: "trail_reliability", label: null, score: reliability }]),
  ];
}

export interface Trail {
  readonly traces: readonly Trace[];
  /** The trace and label files among whatever else the folder holds. */
  readonly files: readonly string[];
}

/** Reads a download of TRAIL without the product's importer, which the answers are to check. */
export async function readTrail(folder: string): Promise<Trail> {
  const spansOf = new Map<string, Map<string, Span>>();
  const labelFiles = new Map<string, TrailFile>();
  const files: string[] = [];
  const names = (await readdir(folder, { recursive: true })).filter(
    (name) => /\.json$/i.test(name) && !/(^|[\\/])\./.test(name),
  );
  for (const name of names.sort()) {
    const file = await parseFile(join(folder, name));
    if (!file?.spans && !file?.errors && !file?.scores) continue;
    files.push(join(folder, name));
    const traceId = file.trace_id || basename(name).replace(/\.json$/i, "");
    if (file.spans) {
      const spans = spansOf.get(traceId) ?? new Map<string, Span>();
      spansOf.set(traceId, spans);
      collect(file.spans, spans);
    } else labelFiles.set(traceId, file);
  }
  const traces = [...spansOf]
    .filter(([, spans]) => spans.size > 0)
    .map(([traceId, spans]) => ({
      session: null,
      spans: [...spans.values()],
      labels: labelsOf(labelFiles.get(traceId) ?? {}, spans),
    }));
  if (traces.length === 0)
    throw new Error(
      `${folder} holds no TRAIL trace. Give the folder that has the JSON files of traces and labels under it.`,
    );
  return { traces, files };
}
