import type { Caller } from "@spangate/core";
import type { Store } from "@spangate/store";
import { loadPrices, type PriceList } from "../prices/price-list.ts";
import type { PriceConfig } from "../prices/schema.ts";
import type { RawSpan } from "../span.ts";
import { type Admitted, admit, checkWriter, type WriteOptions } from "./admit.ts";
import { type AnnotateResult, type Annotation, saveAnnotations } from "./annotations.ts";
import { draftTraces } from "./drafts.ts";
import { applyChanges, insertSpans } from "./save-spans.ts";
import { saveTraces } from "./save-traces.ts";
import { changesAfresh, planStandings } from "./standings.ts";
import { type Destination, type Writing, writing } from "./writing.ts";

export interface WriteResult {
  readonly added: number;
  /** Spans that were stored already. The first copy stays. */
  readonly repeated: number;
  readonly rejected: readonly { readonly reason: string; readonly count: number }[];
}

/** Each method resolves after its commit. */
export interface SpanWriter {
  write(spans: readonly RawSpan[], options: WriteOptions): Promise<WriteResult>;
  /** Stores several requests in one transaction, as if one after another. */
  writeGroup(requests: readonly Admitted[]): Promise<WriteResult[]>;
  annotate(annotations: readonly Annotation[], options: { readonly caller: Caller }): Promise<AnnotateResult>;
  /** Stores the cumulative columns that very deep traces leave to be summed on reading. Call it when writing pauses. */
  settle(): Promise<void>;
}

export interface SpanWriterOptions {
  readonly prices?: PriceConfig;
  /** `state` writes to Spangate's own database even when a Phoenix database is attached. */
  readonly into?: "db" | "state";
}

async function saveGroup(change: Writing, requests: readonly Admitted[], prices: PriceList): Promise<number[]> {
  const { drafts, added } = await draftTraces(change, requests);
  if (drafts.length === 0) return added;
  const plan = await planStandings(change, await saveTraces(change, drafts));
  await insertSpans(change, plan.traces, prices);
  await applyChanges(change, plan.changes, prices);
  for (const trace of plan.cyclic) await applyChanges(change, await changesAfresh(change, trace), prices);
  return added;
}

export function createSpanWriter(store: Store, { prices: config, into = "db" }: SpanWriterOptions = {}): SpanWriter {
  const destination = (): Destination =>
    into === "state"
      ? { db: store.state, backend: store.stateBackend }
      : { db: store.writable(), backend: store.backend };
  let loading: Promise<PriceList> | undefined;
  const priceList = (): Promise<PriceList> => (loading ??= loadPrices(config));

  async function writeGroup(requests: readonly Admitted[]): Promise<WriteResult[]> {
    const prices = await priceList();
    const any = requests.some(({ spans }) => spans.length > 0);
    const counts = any ? await writing(destination(), (change) => saveGroup(change, requests, prices)) : [];
    return requests.map(({ spans, rejected }, at) => {
      const added = counts[at] ?? 0;
      return { added, repeated: spans.length - added, rejected };
    });
  }

  return {
    writeGroup,
    write: async (spans, options) => (await writeGroup([admit(spans, options)]))[0] as WriteResult,
    async annotate(annotations, { caller }) {
      checkWriter({ caller });
      if (annotations.length === 0) return { written: 0, missing: 0 };
      return writing(destination(), (change) => saveAnnotations(change, annotations, caller));
    },
    async settle() {
      const target = destination();
      const unsettled = await target.db
        .selectFrom("spans")
        .select("trace_rowid")
        .distinct()
        .where("subtree_errors", "is", null)
        .execute();
      for (const { trace_rowid } of unsettled) {
        const prices = await priceList();
        await writing(target, async (change) => applyChanges(change, await changesAfresh(change, trace_rowid), prices));
      }
    },
  };
}
