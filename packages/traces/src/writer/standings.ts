import type { NormalSpan } from "../normalise/normalise.ts";
import { affectsParent, rollUp, type Standing, sameStanding, type TreeSpan } from "./roll-up.ts";
import type { SavedTrace } from "./save-traces.ts";
import { childrenOf, lineOf, type SpanKey, type StoredSpan, wholeTrace } from "./stored-tree.ts";
import type { Writing } from "./writing.ts";

/** Ancestors up to this far above a new span have their totals updated at once. A deeper line's are deferred. */
const EAGER_LEVELS = 32;

export interface Change {
  readonly span: StoredSpan;
  readonly now: Standing;
}

/** The part of one trace that its new spans bear on. */
interface Region {
  readonly trace: SavedTrace;
  readonly added: readonly TreeSpan[];
  readonly stored: Map<string, StoredSpan>;
  readonly ancestors: Set<string>;
  /** Span ids that are at hand or were looked for. */
  readonly sought: Set<string>;
  deep: boolean;
  /** Undefined once a cycle through stored spans has shown. */
  standings: Map<string, Standing> | undefined;
}

export interface Plan {
  /** Each trace with the standing of each of its new spans. */
  readonly traces: readonly { readonly trace: SavedTrace; readonly standings: ReadonlyMap<string, Standing> }[];
  readonly changes: readonly Change[];
  /** Traces to roll up afresh once their new spans are stored. */
  readonly cyclic: readonly number[];
}

export function reportedBy({ usage }: NormalSpan): TreeSpan["reported"] {
  return usage ? { input: usage.input ?? 0, output: usage.output ?? 0, cost: Boolean(usage.cost) } : null;
}

function regionOf(trace: SavedTrace): Region {
  const added = trace.added.map((span) => {
    const { spanId, parentId, kind, statusCode } = span;
    return { spanId, parentId, kind, failed: statusCode === "ERROR", reported: reportedBy(span) };
  });
  const sought = new Set(added.map((span) => span.spanId));
  return { trace, added, stored: new Map(), ancestors: new Set(), sought, deep: false, standings: undefined };
}

/** Rolls the region up, and gives the parents outside it that the result bears on. */
function reach(region: Region): SpanKey[] {
  const spans = [...region.added, ...region.stored.values()];
  region.standings = rollUp(spans, region.deep ? region.ancestors : undefined);
  if (!region.trace.stored) return [];
  return spans.flatMap((span) => {
    const now = region.standings?.get(span.spanId);
    if (!now || span.parentId === null || region.sought.has(span.parentId) || !affectsParent(span, now)) return [];
    region.sought.add(span.parentId);
    return { trace: region.trace.id, span: span.parentId };
  });
}

function changesIn(spans: Iterable<StoredSpan>, standings: ReadonlyMap<string, Standing> | undefined): Change[] {
  return Array.from(spans).flatMap((span) => {
    const now = standings?.get(span.spanId);
    return now && !sameStanding(span.stored, now) ? { span, now } : [];
  });
}

/**
 * Works out what new spans do to their traces' totals. It reads only their stored children and the ancestors that
 * change, with a few statements for all traces together, and none for a trace that is new.
 */
export async function planStandings(writing: Writing, traces: readonly SavedTrace[]): Promise<Plan> {
  const regions = new Map(traces.map((trace) => [trace.id, regionOf(trace)]));
  const include = (span: StoredSpan): Region => {
    const region = regions.get(span.trace) as Region;
    region.stored.set(span.spanId, span);
    region.sought.add(span.spanId);
    return region;
  };
  const late = traces.filter((trace) => trace.stored);
  const parents = late.flatMap(({ id, added }) => added.map(({ spanId }) => ({ trace: id, span: spanId })));
  for (const child of await childrenOf(writing, parents)) include(child);

  let wanted = [...regions.values()].flatMap(reach);
  for (let levels = EAGER_LEVELS; wanted.length > 0; levels *= 4) {
    const grown = new Set<Region>();
    for (const ancestor of await lineOf(writing, wanted, levels)) {
      const region = include(ancestor);
      region.ancestors.add(ancestor.spanId);
      region.deep ||= levels > EAGER_LEVELS || ancestor.stored.totals === null;
      grown.add(region);
    }
    wanted = [...grown].flatMap(reach);
  }

  const all = [...regions.values()];
  return {
    traces: all.map(({ trace, added, standings }) => ({ trace, standings: standings ?? rollUp(added) ?? new Map() })),
    changes: all.flatMap(({ stored, standings }) => changesIn(stored.values(), standings)),
    cyclic: all.filter(({ standings }) => !standings).map(({ trace }) => trace.id),
  };
}

/** What differs when a whole trace is rolled up with no regard to its stored standings. */
export async function changesAfresh(writing: Writing, trace: number): Promise<Change[]> {
  const spans = await wholeTrace(writing, trace);
  return changesIn(spans, rollUp(spans.map((span) => ({ ...span, stored: undefined }))));
}
