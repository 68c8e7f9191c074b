import { type Convention, conventions, type Field, impliedKinds, type Mark, type SpanKind } from "./conventions.ts";
import { type Nested, type Reader, reader } from "./nest.ts";
import { isRawJSON } from "./storable.ts";

function hasMark([key, values]: Mark): (attributes: unknown) => boolean {
  const read = reader(key);
  return (attributes) => {
    const mark = read(attributes);
    return typeof mark === "string" && values.test(mark);
  };
}

function readerIn({ only }: Convention, key: string): Reader {
  const read = reader(key);
  if (!only) return read;
  const applies = hasMark(only);
  return (attributes) => (applies(attributes) ? read(attributes) : undefined);
}

const summaryMarks = conventions.flatMap(({ summaries }) => (summaries ? hasMark(summaries) : []));

export function isSummary(attributes: Nested): boolean {
  return summaryMarks.some((marks) => marks(attributes));
}

const fieldReaders = Map.groupBy(
  conventions.flatMap((convention) =>
    Object.entries(convention.fields).flatMap(([field, keys]) =>
      keys.map((key) => ({ field, read: readerIn(convention, key) })),
    ),
  ),
  ({ field }) => field,
);

const kindReaders = [
  ...conventions.flatMap((convention) =>
    Object.entries(convention.kinds ?? {}).map(([key, kinds]) => ({
      read: readerIn(convention, key),
      kinds: new Map(Object.entries(kinds)),
    })),
  ),
  ...impliedKinds.map(([key, kind]) => ({ read: reader(key), kinds: new Map([["*", kind]]) })),
];

/** The first value of a field, over all conventions, that `accept` can use. */
export function field<T>(attributes: Nested, name: Field, accept: (value: unknown) => T | undefined): T | undefined {
  for (const { read } of fieldReaders.get(name) ?? []) {
    const value = read(attributes);
    const accepted = value === undefined || value === "" ? undefined : accept(value);
    if (accepted !== undefined) return accepted;
  }
  return undefined;
}

export function kindOf(attributes: Nested): SpanKind {
  for (const { read, kinds } of kindReaders) {
    const value = read(attributes);
    const kind = typeof value === "string" && (kinds.get(value.toLowerCase()) ?? kinds.get("*"));
    if (kind) return kind;
  }
  return "UNKNOWN";
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function asName(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" || isRawJSON(value) ? asText(value) : undefined;
}

/** Some exports write numbers as text, and some SDKs write -1 for "not known". */
export function asAmount(value: unknown): number | undefined {
  const amount = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof amount === "number" && amount >= 0 && amount < 2 ** 40 ? amount : undefined;
}
