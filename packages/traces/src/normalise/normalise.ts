import { hash } from "node:crypto";
import { type Json, json, type Time, time } from "@spangate/store";
import type { Attributes, RawSpan } from "../span.ts";
import { contentOf } from "./content.ts";
import type { SpanKind } from "./conventions.ts";
import { asName, field, kindOf } from "./fields.ts";
import { type Nested, nest, reader } from "./nest.ts";
import { storableText, storableValue, UnstorableSpan } from "./storable.ts";
import { type Usage, usageOf } from "./usage.ts";

/** Both are indexed, and PostgreSQL bounds the size of an index entry. */
const MOST_PROJECT_CHARS = 200;
const MOST_SESSION_CHARS = 500;

/** A span with its conventions interpreted: all that does not depend on the rest of its trace. */
export interface NormalSpan {
  /** The row id that it has in the database that it is copied from, and keeps if it can. */
  readonly rowid?: number;
  readonly traceId: string;
  readonly spanId: string;
  readonly parentId: string | null;
  readonly name: string;
  readonly kind: SpanKind;
  readonly start: Time;
  readonly end: Time;
  readonly latencyMs: number;
  readonly statusCode: RawSpan["statusCode"];
  readonly statusMessage: string;
  /** The project and session that the span names. Its trace takes those of its best-ranked span. */
  readonly project: string;
  readonly sessionId: string | null;
  /** Sorts roots first, then by start. */
  readonly rank: string;
  readonly model: string | null;
  readonly provider: string | null;
  readonly toolName: string | null;
  readonly usage: Usage | undefined;
  readonly payload: {
    readonly input: string | null;
    readonly output: string | null;
    readonly otel_kind: string;
    readonly attributes: Json<Nested>;
    readonly events: Json<Nested[]>;
    readonly links: Json<Nested[]>;
    readonly resource: Json<Nested>;
    readonly scope: Json<Nested>;
  };
}

const projectReaders = ["openinference.project.name", "service.name"].map(reader);

const flat = (attributes: Attributes): Nested => storableValue(attributes) as Nested;

function sessionKey(id: string | undefined): string | null {
  if (id === undefined || id.length <= MOST_SESSION_CHARS) return id ?? null;
  return `${id.slice(0, MOST_SESSION_CHARS - 65).toWellFormed()}…${hash("sha256", id)}`;
}

/** Gives a function that interprets spans, or throws `UnstorableSpan`. `project` overrides the one that they name. */
export function createNormaliser(project?: string): (span: RawSpan) => NormalSpan {
  const resources = new Map<Attributes, { json: Json<Nested>; project: string; sessionId: string | undefined }>();
  const scopes = new Map<RawSpan["scope"], Json<Nested>>();
  const forced = project && storableText(project);

  function resourceOf(sent: Attributes): NonNullable<ReturnType<typeof resources.get>> {
    const nested = nest(sent);
    const named = projectReaders.map((read) => asName(read(nested))?.trim()).find(Boolean);
    return { json: json(nested), project: forced || named || "default", sessionId: field(nested, "sessionId", asName) };
  }

  return (span) => {
    const resource = resources.get(span.resource) ?? resourceOf(span.resource);
    const scope = scopes.get(span.scope) ?? json(flat(span.scope));
    resources.set(span.resource, resource);
    scopes.set(span.scope, scope);
    if (resource.project.length > MOST_PROJECT_CHARS)
      throw new UnstorableSpan(`project name is longer than ${MOST_PROJECT_CHARS} characters`);

    const attributes = nest(span.attributes);
    const kind = kindOf(attributes);
    const events = span.events.map((event) => ({
      name: storableText(event.name),
      timestamp: time(event.timeNs).iso.replace("Z", "+00:00"),
      attributes: flat(event.attributes),
    }));
    const links = span.links.map((link) => ({
      trace_id: link.traceId,
      span_id: link.spanId,
      attributes: flat(link.attributes),
    }));
    return {
      traceId: span.traceId,
      spanId: span.spanId,
      parentId: span.parentId,
      name: storableText(span.name),
      kind,
      start: time(span.startNs),
      end: time(span.endNs),
      latencyMs: Number(span.endNs / 1000n - span.startNs / 1000n) / 1000,
      statusCode: span.statusCode,
      statusMessage: storableText(span.statusMessage),
      project: resource.project,
      sessionId: sessionKey(field(attributes, "sessionId", asName) ?? resource.sessionId),
      rank: `${span.parentId === null ? 0 : 1}${span.startNs.toString(16).padStart(16, "0")}${span.spanId}`,
      model: field(attributes, "model", asName) ?? null,
      provider: field(attributes, "provider", asName) ?? null,
      toolName: (kind === "TOOL" ? field(attributes, "toolName", asName) : undefined) ?? null,
      usage: usageOf(attributes),
      payload: {
        input: contentOf("input", kind, attributes, events),
        output: contentOf("output", kind, attributes, events),
        otel_kind: span.otelKind,
        attributes: json(attributes),
        events: json<Nested[]>(events),
        links: json<Nested[]>(links),
        resource: resource.json,
        scope,
      },
    };
  };
}
