import { largestPage } from "../loop.ts";
import { type Plan, pages } from "./plan.ts";

interface SpanFields {
  span_id: string;
  trace_id: string;
  parent_id: string | null;
  name: string;
  span_kind: string;
  status_code: string;
  start_time: string;
  latency_ms: number;
  model: string | null;
  input_tokens: number | null;
  output_tokens: number | null;
  links: unknown[];
}
type Field = keyof SpanFields;

/** Characters of a usual value, to size a first page. */
const widths: Partial<Record<Field, number>> = {
  trace_id: 34,
  start_time: 29,
  span_id: 18,
  parent_id: 18,
  name: 18,
  model: 18,
};

export interface Annotation {
  readonly trace_id: string;
  readonly score: number | null;
}

export interface Session {
  readonly session_id: string;
  readonly cost_usd: number | null;
}

/** The retrieval tools of one project, each asked for as little as it can give. */
export interface Lookups {
  readonly project: string;
  spans<const Name extends Field>(
    filter: object,
    fields: readonly Name[],
    most?: number,
  ): Plan<Pick<SpanFields, Name>[]>;
  countSpans(filter: object): Plan<number>;
  annotations(name: string, filter?: object): Plan<Annotation[]>;
  sessions(): Plan<Session[]>;
}

export function lookupsOf(project: string): Lookups {
  const scope = { project_identifier: project };
  const spans: Lookups["spans"] = (filter, fields, most) => {
    const width = fields.reduce((total, name) => total + name.length + 4 + (widths[name] ?? 9), 2);
    const input = { ...scope, ...filter, fields };
    return pages({ tool: "getSpans", input, key: "spans", firstLimit: largestPage.characters / width, most });
  };
  return {
    project,
    spans,
    // No tool counts, and an empty list of links is the row with the fewest tokens.
    *countSpans(filter) {
      return (yield* spans(filter, ["links"])).length;
    },
    annotations: (name, filter) =>
      pages({
        tool: "getSpanAnnotations",
        input: { ...scope, include_annotation_names: [name], ...filter },
        key: "annotations",
        firstLimit: 130,
      }),
    sessions: () => pages({ tool: "listSessions", input: scope, key: "sessions", firstLimit: 160 }),
  };
}
