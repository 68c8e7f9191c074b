import type { DecodedSpans } from "../decoded.ts";
import type { TrailLabels } from "../records/trail-labels.ts";

/** What a file's reader comes upon, in the order of the file. */
export type Finding =
  | (DecodedSpans & { readonly kind: "spans"; readonly place: string; readonly bytes: number })
  | { readonly kind: "labels"; readonly labels: TrailLabels }
  /** Something was left out by design. */
  | { readonly kind: "note"; readonly message: string }
  /** Something could not be read. */
  | { readonly kind: "problem"; readonly message: string; readonly place?: string }
  /** Nothing in the file is of a format that we read. */
  | { readonly kind: "unknown"; readonly message: string; readonly place?: string };

export function unknownFormat(place: string): Finding {
  return {
    kind: "unknown",
    place,
    message: "not a trace file: expected OTLP, Jaeger, a Phoenix export, an SDK's span dump or TRAIL",
  };
}
