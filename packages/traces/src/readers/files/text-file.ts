import { noRecords, readRecord } from "../records/record.ts";
import type { ByteStream, ReadLimits } from "./byte-stream.ts";
import { type Finding, unknownFormat } from "./finding.ts";
import { textRecords } from "./text-records.ts";

export async function* readTextFile(stream: ByteStream, limits: ReadLimits): AsyncGenerator<Finding> {
  const foreign = { count: 0, place: "line 1" };
  const seen = { traces: false, faults: false, otherSignals: false, console: false };
  let offset = 0;
  for await (const record of textRecords(stream, limits)) {
    const place = `line ${record.line}`;
    const found = noRecords();
    if (record.kind === "broken") {
      seen.faults = true;
      yield { kind: "problem", message: record.fault.message, place: record.fault.place };
    } else if (record.kind === "value" && readRecord(record.value, found)) {
      seen.traces = true;
      seen.otherSignals ||= found.otherSignals;
      seen.console ||= record.multiline && found.spans.length === 1;
      yield { kind: "spans", spans: found.spans, rejected: found.rejected, place, bytes: stream.offset - offset };
      for (const labels of found.labels) yield { kind: "labels", labels };
      for (const message of found.faults) yield { kind: "problem", message, place };
    } else if (foreign.count++ === 0) foreign.place = place;
    offset = stream.offset;
  }
  if (seen.otherSignals) yield { kind: "note", message: "holds logs or metrics, which are not stored" };
  if (!seen.traces) {
    if (!seen.faults) yield unknownFormat(foreign.place);
  } else if (foreign.count > 0 && seen.console) {
    yield { kind: "note", message: `passed over other output between the spans, first at ${foreign.place}` };
  } else if (foreign.count > 0) {
    const more = foreign.count > 1 ? ` (the first of ${foreign.count} such)` : "";
    yield { kind: "problem", place: foreign.place, message: `this is not a record of spans${more}` };
  }
}
