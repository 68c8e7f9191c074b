import { stringOf } from "../nodes.ts";
import { refuse } from "../refusals.ts";
import type { Cte, Query, ValueType } from "../tree.ts";
import { uniqueNames } from "./checking.ts";
import { checkQuery, type Surroundings } from "./query.ts";
import type { Output } from "./scope.ts";
import { storedTime } from "./times.ts";

export interface CteRows {
  /** Its name in the rebuilt text, which no catalog expression can mean. */
  readonly name: string;
  readonly outputs: readonly Output[];
}

/** Finds a CTE by the name that the statement gave it. */
export type CteScope = (name: string) => CteRows | undefined;

/** The outputs under the names of a column list, which PostgreSQL lets be shorter than they are. */
export function renamed<T extends { readonly name: string }>(
  columns: readonly T[],
  names: readonly string[] | undefined,
  owner: string,
): readonly T[] {
  if (!names) return columns;
  if (names.length > columns.length) refuse(`${owner} names ${names.length} columns, but has ${columns.length}.`);
  return columns.map((column, at) => (names[at] === undefined ? column : { ...column, name: names[at], added: false }));
}

/** The first round may give a placeholder, or a time in another spelling than the later ones give. */
function typeInLaterRounds({ type, item }: Output): ValueType | undefined {
  const written = stringOf(item?.expr) ?? "";
  if (written.includes(":") && storedTime(written)) return "timeText";
  return type === "null" ? undefined : type;
}

interface Entry {
  readonly written: Cte;
  readonly position: number;
  started?: boolean;
  /** Known after the first part of a UNION, from when the CTE can read itself. */
  rows?: CteRows;
  checked?: Cte;
}

export function checkCtes(query: Query, around: Surroundings): { ctes?: Cte[]; scope?: CteScope } {
  if (!query.ctes) return { scope: around.ctes };
  const { checking } = around;
  const recursive = query.recursive || checking.dialect.alwaysRecursive;
  const entries = new Map<string, Entry>();
  for (const [position, written] of query.ctes.entries()) {
    const key = written.name.toLowerCase();
    if (entries.has(key)) refuse(`WITH names ${written.name} twice.`, "Give each part its own name.");
    entries.set(key, { written, position });
  }

  const scopeAt =
    (position: number): CteScope =>
    (name) => {
      const entry = entries.get(name.toLowerCase());
      if (!entry || (!recursive && entry.position >= position)) return around.ctes?.(name);
      if (!entry.started) check(entry);
      return entry.rows ?? around.ctes?.(name);
    };

  function check(entry: Entry): void {
    const { written } = entry;
    const name = checking.aliases("_cte");
    const offer = (outputs: readonly Output[]): string[] => {
      const slots = uniqueNames();
      const columns = renamed(outputs, written.columns, written.name).map((output) => ({
        ...output,
        slot: slots(output.name),
      }));
      entry.rows = { name, outputs: columns };
      return columns.map(({ slot }) => slot);
    };
    let final: readonly Output[] = [];
    // What a round reads of the one before, every part of the UNION has to give.
    const readBack = new Set<number>();
    const earlierRound = (output: Output, at: number): Output => ({
      ...output,
      type: typeInLaterRounds(output),
      require() {
        if (readBack.has(at)) return;
        readBack.add(at);
        final[at]?.require();
      },
    });
    entry.started = true;
    const inside = { ...around, ctes: scopeAt(entry.position) };
    const { query: body, outputs } = checkQuery(written.query, inside, (first) => offer(first.map(earlierRound)));
    final = outputs;
    for (const at of readBack) outputs[at]?.require();
    entry.checked = { name, columns: offer(outputs), materialized: written.materialized, query: body };
  }

  for (const entry of entries.values()) if (!entry.started) check(entry);
  return { ctes: [...entries.values()].flatMap((entry) => entry.checked ?? []), scope: scopeAt(entries.size) };
}
