import type { RawAnnotation, RawSpan } from "../span.ts";
import { createProse } from "./prose.ts";
import { type Random, seededRandom } from "./random.ts";
import { annotate, close, open, type Recorder } from "./recorder.ts";
import { supportAgent } from "./scenario.ts";
import { runAgent } from "./steps.ts";

export interface GenerateOptions {
  readonly seed: number;
  /** The exact number of spans. */
  readonly spans: number;
  /** Named in the resource, for spans that are sent over OTLP. `demo` by default. */
  readonly project?: string;
  /** Fixed by default, so that one seed always gives the same spans. */
  readonly start?: Date;
  /** The period over which traces start, whatever their number. 6 by default. */
  readonly hours?: number;
}

export interface GeneratedTrace {
  readonly spans: RawSpan[];
  readonly annotations: RawAnnotation[];
}

interface Session {
  readonly id: string;
  readonly userId: string;
  readonly plan: string;
  turnsLeft: number;
}

/** The share of the period after which one model is slow. */
const regressionAt = 2 / 3;

/** Synthetic OpenInference traces of a support agent, made one at a time. */
export function* generateTraces(options: GenerateOptions): Generator<GeneratedTrace, void> {
  const { seed, spans: total, project = "demo", start = new Date("2026-01-15T09:00:00Z"), hours = 6 } = options;
  const random = seededRandom(seed);
  const prose = createProse(random);
  const resource = {
    "service.name": "support-agent",
    "openinference.project.name": project,
    "spangate.synthetic": true,
  };
  const scope = { name: "spangate.demo", version: "1", attributes: {} };
  let session = newSession(random);
  for (let made = 0; made < total; session.turnsLeft--) {
    if (session.turnsLeft === 0) session = newSession(random);
    const progress = made / total;
    const recorder: Recorder = {
      random,
      prose,
      resource,
      scope,
      traceId: random.hex(16),
      sessionId: session.id,
      question: prose.question(),
      late: progress >= regressionAt,
      spans: [],
      annotations: [],
      nowNs: BigInt(start.getTime() + Math.floor(progress * hours * 3_600_000)) * 1_000_000n,
      doomed: made === 0,
    };
    handleRequest(recorder, session);
    const spans = recorder.spans.slice(0, total - made);
    made += spans.length;
    yield {
      spans,
      annotations: recorder.annotations.filter(({ spanId }) => spans.some((span) => span.spanId === spanId)),
    };
  }
}

function newSession(random: Random): Session {
  const user = random.int(1, 60);
  return {
    id: `session-${random.hex(8)}`,
    userId: `user-${user}`,
    plan: user % 4 === 0 ? "pro" : "free",
    turnsLeft: random.int(1, 6),
  };
}

function handleRequest(recorder: Recorder, { userId, plan }: Session): void {
  const { random } = recorder;
  const root = open(recorder, null, "handle_request", {
    "openinference.span.kind": "CHAIN",
    "input.value": recorder.question,
    "user.id": userId,
    "metadata.plan": plan,
  });
  root.otelKind = "SERVER";
  if (random.chance(0.6)) {
    const query = open(recorder, root, "SELECT conversations", {
      "db.system.name": "postgresql",
      "db.operation.name": "SELECT",
    });
    query.otelKind = "CLIENT";
    close(recorder, query, random.around(6));
  }
  close(recorder, root, random.around(3), runAgent(recorder, root, supportAgent));
  const harm = recorder.annotations.reduce((sum, { score }) => sum + (score ?? 0), 0);
  const score = Math.max(1, Math.round(random.between(4.2, 5.4) - harm * 1.5));
  annotate(recorder, root, {
    name: "trail_reliability",
    label: null,
    score,
    explanation: `Errors in this trace: ${recorder.annotations.length}.`,
  });
}
