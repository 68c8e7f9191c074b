import type { SpanKind } from "../normalise/conventions.ts";

/** Sums over a span and all that is under it. */
export interface Totals {
  readonly errors: number;
  readonly input: number;
  readonly output: number;
}

/** The sorts of usage, as bits. Usage is repeated only by usage of its own sort. */
const GENERATION = 1;
const EMBEDDING = 2;
/** A cost that is stated without tokens. */
const BARE_COST = 4;

/** What depends on the rest of the trace. */
export interface Standing {
  /** Whether the span's usage stands on it, rather than on the spans under it. */
  readonly counted: boolean;
  /** The sorts of usage under the span that it would repeat. */
  readonly covered: number;
  /** Whether its link to its parent is ignored, to break a cycle. */
  readonly cut: boolean;
  /** Null when it is left to be worked out on reading. Every ancestor's is then null too. */
  readonly totals: Totals | null;
}

export interface TreeSpan {
  readonly spanId: string;
  readonly parentId: string | null;
  readonly kind: SpanKind;
  readonly failed: boolean;
  /** The tokens that the span states and whether it states a cost, or null when it states no usage. */
  readonly reported: { readonly input: number; readonly output: number; readonly cost: boolean } | null;
  /** Absent for a span that is not stored yet. It accounts for the stored children that are not at hand. */
  readonly stored?: Standing;
}

const NOTHING: Totals = { errors: 0, input: 0, output: 0 };

function plus(a: Totals | null, b: Totals | null, sign = 1): Totals | null {
  return (
    a &&
    b && { errors: a.errors + sign * b.errors, input: a.input + sign * b.input, output: a.output + sign * b.output }
  );
}

function ownTotals({ failed, reported }: TreeSpan, counted: boolean): Totals {
  const { input, output } = counted && reported ? reported : NOTHING;
  return { errors: failed ? 1 : 0, input, output };
}

const sortOf = (kind: SpanKind): number => (kind === "EMBEDDING" || kind === "RERANKER" ? EMBEDDING : GENERATION);

/** A model call inside a tool is a call of its own, which the span that ran the tool does not repeat. */
function passedUp({ kind, reported }: TreeSpan, covered: number): number {
  if (kind === "TOOL") return 0;
  if (reported && reported.input + reported.output > 0) return covered | sortOf(kind);
  return covered | (reported?.cost ? BARE_COST : 0);
}

function isCounted(span: TreeSpan, covered: number, beneath: Totals | null): boolean {
  const { reported, kind, stored } = span;
  if (!reported || covered & sortOf(kind)) return false;
  if (covered & BARE_COST && reported.input + reported.output === 0) return false;
  if (!beneath) return stored?.counted ?? true;
  // Whatever lies between, a span that states just the sum of what is under it repeats it.
  return beneath.input + beneath.output === 0 || beneath.input !== reported.input || beneath.output !== reported.output;
}

/** How much of a span's usage stands on it. Over spans that state only a cost, it keeps its tokens and they keep the dollars. */
export function shareOf({ counted, covered }: Standing): "none" | "tokens" | "all" {
  if (!counted) return "none";
  return covered & BARE_COST ? "tokens" : "all";
}

const sameTotals = (a: Totals | null, b: Totals | null): boolean =>
  a?.errors === b?.errors && a?.input === b?.input && a?.output === b?.output;

export function sameStanding(a: Standing, b: Standing): boolean {
  return a.counted === b.counted && a.covered === b.covered && a.cut === b.cut && sameTotals(a.totals, b.totals);
}

/** Whether the span's parent has yet to hear of this standing. */
export function affectsParent(span: TreeSpan, now: Standing): boolean {
  const before = span.stored ? passedUp(span, span.stored.covered) : 0;
  return passedUp(span, now.covered) !== before || !sameTotals(now.totals, span.stored ? span.stored.totals : NOTHING);
}

interface Work {
  readonly span: TreeSpan;
  parent: Work | undefined;
  waitingChildren: number;
  beneath: Totals | null;
  covered: number;
  cut: boolean;
}

/**
 * The standing of some spans of one trace, by span id, in time linear in their number.
 * `deferred` are spans whose totals become null. A cycle is cut above its least span id; when it runs through
 * stored spans, whose standing assumed no cut, the result is undefined and the trace must be rolled up afresh.
 */
export function rollUp(spans: Iterable<TreeSpan>, deferred?: ReadonlySet<string>): Map<string, Standing> | undefined {
  const all = new Map<string, Work>();
  for (const span of spans) {
    const { stored } = span;
    const beneath = stored ? plus(stored.totals, ownTotals(span, stored.counted), -1) : NOTHING;
    all.set(span.spanId, {
      span,
      parent: undefined,
      waitingChildren: 0,
      beneath,
      covered: stored?.covered ?? 0,
      cut: stored?.cut ?? false,
    });
  }
  for (const work of all.values()) {
    const { parentId, stored } = work.span;
    const parent = work.cut || parentId === null ? undefined : all.get(parentId);
    if (!parent) continue;
    work.parent = parent;
    parent.waitingChildren++;
    if (stored && parent.span.stored) parent.beneath = plus(parent.beneath, stored.totals, -1);
  }

  const standings = new Map<string, Standing>();
  const climbFrom = (start: Work | undefined): void => {
    for (let work = start; work?.waitingChildren === 0 && !standings.has(work.span.spanId); work = work.parent) {
      const { span, covered, beneath, cut, parent } = work;
      const counted = isCounted(span, covered, beneath);
      const totals = deferred?.has(span.spanId) ? null : plus(beneath, ownTotals(span, counted));
      standings.set(span.spanId, { counted, covered, cut, totals });
      if (!parent) return;
      parent.beneath = plus(parent.beneath, totals);
      parent.covered |= passedUp(span, covered);
      parent.waitingChildren--;
    }
  };
  for (const work of all.values()) climbFrom(work);

  for (const work of all.values()) {
    if (standings.has(work.span.spanId)) continue;
    const cycle = [work];
    for (let next = work.parent; next && next !== work; next = next.parent) cycle.push(next);
    if (cycle.some(({ span }) => span.stored)) return undefined;
    const top = cycle.reduce((least, member) => (member.span.spanId < least.span.spanId ? member : least));
    const bottom = top.parent as Work;
    top.cut = true;
    top.parent = undefined;
    bottom.waitingChildren--;
    climbFrom(bottom);
  }
  return standings;
}
