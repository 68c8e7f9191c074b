import type { PriceList } from "../prices/price-list.ts";
import type { SpanWriter } from "../writer/span-writer.ts";
import type { Destination } from "../writer/writing.ts";
import type { KeyMap } from "./key-map.ts";
import type { Side } from "./rows.ts";

export interface TableCounts {
  added: number;
  /** Changed in the source since an earlier import, and not here. */
  updated: number;
  repeated: number;
}

/** Something that happened to some rows of a table, with the first few as examples. */
export interface Remark {
  readonly table: string;
  readonly text: string;
  /** Whether the rows could not be copied because of a fault in them. */
  readonly problem: boolean;
  count: number;
  readonly examples: string[];
}

/** One import in progress. */
export interface Copying {
  readonly source: Side;
  readonly fromPhoenix: boolean;
  readonly target: Destination;
  /** Whether the target has a user or a key that the source lacks. Then it is no new home of the source. */
  readonly hasOwnCallers: boolean;
  readonly writer: SpanWriter;
  readonly prices: PriceList;
  readonly keys: KeyMap;
  readonly remarks: Remark[];
  /** Called after each commit. */
  count(table: string, counts: Partial<TableCounts>): void;
}

const mostExamples = 5;

export function remark(
  { remarks }: Copying,
  table: string,
  text: string,
  example: string | undefined,
  problem = false,
): void {
  let found = remarks.find((other) => other.table === table && other.text === text);
  if (!found) {
    found = { table, text, problem, count: 0, examples: [] };
    remarks.push(found);
  }
  found.count++;
  if (example && found.examples.length < mostExamples && !found.examples.includes(example))
    found.examples.push(example);
}
