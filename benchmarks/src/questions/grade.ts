import type { Cell, ColumnKind, Question, Row } from "./question.ts";

/** The decimals that an answer must have right. Every other kind of cell must be equal. */
export const decimals: Partial<Record<ColumnKind, number>> = { ms: 1, score: 2, usd: 4 };

/** SQLite writes UTC with a space and no zone. */
const instant = (text: string): number => Date.parse(/:\d\d(\.\d+)?(Z|[+-][\d:]+)$/.test(text) ? text : `${text}Z`);

function matches(kind: ColumnKind, expected: Cell, given: unknown): boolean {
  if (expected === null || kind === "text") return given === expected;
  if (kind === "time") return typeof given === "string" && instant(given) === instant(String(expected));
  const number = typeof given === "string" && given.trim() !== "" ? Number(given) : given;
  const places = decimals[kind];
  // The last term lets a value that stands on a half be rounded either way.
  const room = places === undefined ? 0 : 0.5 * 10 ** -places + 1e-9;
  return typeof number === "number" && Math.abs(number - Number(expected)) <= room;
}

/** Says what is wrong with the rows given, or gives undefined when they are the answer. */
export function grade({ columns, ranked }: Question, expected: readonly Row[], given: unknown): string | undefined {
  if (!Array.isArray(given)) return "The answer is not a list of rows.";
  if (given.length !== expected.length) return `Expected ${expected.length} rows, got ${given.length}.`;
  const left: unknown[] = [...given];
  for (const row of expected) {
    const fits = (candidate: unknown): boolean =>
      Object.entries(columns).every(([name, kind]) =>
        matches(kind, row[name] ?? null, Reflect.get(Object(candidate), name)),
      );
    const at = left.findIndex(fits);
    if (at === -1 || (ranked && at > 0)) {
      return `Expected ${JSON.stringify(row)}${ranked ? " next" : ""} in ${JSON.stringify(left).slice(0, 300)}.`;
    }
    left.splice(at, 1);
  }
  return undefined;
}
