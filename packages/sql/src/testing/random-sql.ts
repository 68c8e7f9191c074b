import type { Dialect } from "../catalog.ts";

/** Gives a whole number below `count`. */
export type Random = (count: number) => number;

export const pickWith =
  (random: Random) =>
  <T>(...options: T[]): T =>
    options[random(options.length)] as T;

/** The columns in reach, by type. */
interface Reach {
  readonly numbers: readonly string[];
  readonly texts: readonly string[];
}

interface Table extends Reach {
  readonly sql: string;
}

const tables: readonly Table[] = [
  {
    sql: "spans",
    numbers: ["id", "trace_rowid", "input_tokens"],
    texts: ["name", "span_kind", "model", "input", "parent_id"],
  },
  { sql: "traces", numbers: ["id", "project_rowid"], texts: ["trace_id"] },
  { sql: "projects", numbers: ["id"], texts: ["name"] },
];

const merged = (...reaches: Reach[]): Reach => ({
  numbers: reaches.flatMap(({ numbers }) => numbers),
  texts: reaches.flatMap(({ texts }) => texts),
});

/**
 * A statement with a number column `n` and a text column `s`, whose rows do not depend on the plan. Brackets are left
 * out at random, so that precedence decides, and aliases repeat, so that inner ones hide outer ones.
 */
export function randomQuery(random: Random, dialect: Dialect): string {
  const pick = pickWith(random);
  const one = (...options: (() => string)[]): string => pick(...options)();
  const maybe = (part: () => string): string => (random(2) ? part() : "");
  const loose = (sql: string): string => (random(2) ? `(${sql})` : sql);
  const ctes: Table[] = [];

  function number(reach: Reach, depth: number): string {
    const inner = (): string => number(reach, depth - 1);
    if (depth <= 0) return pick(...reach.numbers, ...reach.numbers, "0", "1", "2", "-3");
    return one(
      inner,
      () => loose(`${inner()} ${pick("+", "-", "*", "&", "|")} ${inner()}`),
      () => loose(`${inner()} ${pick("/", "%")} ${pick(2, 3)}`),
      () => loose(`${pick("-", "+", "~")} ${inner()}`),
      () => `${pick("coalesce", "nullif")}(${inner()}, ${inner()})`,
      () => `length(${text(reach, depth - 1)})`,
      () => `CASE WHEN ${test(reach, depth - 1)} THEN ${inner()} ${maybe(() => `ELSE ${inner()}`)} END`,
      () => `CASE ${inner()} WHEN ${inner()} THEN ${inner()} WHEN 2 THEN 7 END`,
      () => `(SELECT ${pick("max", "count")}(q.n) FROM (${query(reach, depth - 1)}) q)`,
    );
  }

  function text(reach: Reach, depth: number): string {
    const inner = (): string => text(reach, depth - 1);
    if (depth <= 0) return pick(...reach.texts, ...reach.texts, "'chat'", "'it''s'", "'\\ -- é?'", "'LLM'");
    return one(
      inner,
      () => loose(`${inner()} || ${inner()}`),
      () => `${pick("upper", "trim")}(${inner()})`,
      () => `coalesce(${inner()}, ${inner()})`,
      () => `substr(${inner()}, 1, 3)`,
      () => `CAST(${number(reach, depth - 1)} AS text)`,
    );
  }

  function test(reach: Reach, depth: number): string {
    const value = (): string => number(reach, depth - 1);
    const inner = (): string => test(reach, depth - 1);
    const not = (): string => pick("", "NOT ");
    const compared = (): string => `${value()} ${pick("=", "<>", "<", ">=", "IS DISTINCT FROM")} ${value()}`;
    if (depth <= 0) return compared();
    return loose(
      one(
        compared,
        () => `${inner()} ${pick("AND", "OR")} ${inner()}`,
        () => `NOT ${inner()}`,
        () => `${loose(inner())} IS ${not()}${pick("NULL", "TRUE", "FALSE")}`,
        () => `${value()} ${not()}BETWEEN ${value()} AND ${value()}`,
        () => `${value()} ${not()}IN (${value()}, ${value()})`,
        () => `${text(reach, depth - 1)} ${not()}${pick("LIKE 'c%'", "LIKE '%a%'")}`,
        () => `${text(reach, 0)} = ${text(reach, depth - 1)}`,
        () => `${value()} ${not()}IN (SELECT q.n FROM (${query(reach, depth - 1)}) q)`,
        () => `${not()}EXISTS (${query(reach, depth - 1)})`,
      ),
    );
  }

  function table(alias: string, depth: number): Table {
    const derived = (): Table => ({ sql: `(${query(merged(), depth - 1)})`, numbers: ["n"], texts: ["s"] });
    const base = depth > 0 && random(4) === 0 ? derived() : pick(...tables, ...ctes);
    const sql = random(4) === 0 ? `(SELECT ${pick("*", "DISTINCT *")} FROM ${base.sql} z)` : base.sql;
    const qualified = (names: readonly string[]): string[] => names.map((name) => `${alias}.${name}`);
    return { sql: `${sql} ${alias}`, numbers: qualified(base.numbers), texts: qualified(base.texts) };
  }

  function from(depth: number): Table {
    const left = table(pick("t", "p"), depth);
    if (random(2)) return left;
    const right = table(pick("y", "payloads"), depth);
    const both = merged(left, right);
    const on = `ON ${pick(...left.numbers)} = ${pick(...right.numbers)} ${maybe(() => `AND (${test(both, depth - 1)})`)}`;
    return { ...both, sql: `${left.sql} ${pick("", "LEFT", "RIGHT", "FULL")} JOIN ${right.sql} ${on}` };
  }

  function select(outer: Reach, depth: number): string {
    const own = from(depth);
    const hidden = (name: string): boolean =>
      [...own.numbers].some((mine) => mine.split(".")[0] === name.split(".")[0]);
    const seen = (names: readonly string[]): string[] => names.filter((name) => !hidden(name));
    const reach = merged(own, { numbers: seen(outer.numbers), texts: seen(outer.texts) });
    const rest = `FROM ${own.sql} ${maybe(() => `WHERE ${test(reach, depth)} ${maybe(() => `AND ${test(reach, 0)}`)}`)}`;
    const key = pick(...own.numbers);
    return one(
      () => `SELECT ${number(reach, depth)} AS n, ${text(reach, depth)} AS s ${rest}`,
      () => `SELECT DISTINCT ${number(own, 1)} AS n, ${text(own, 1)} AS s ${rest}`,
      () =>
        `SELECT count(${key}) AS n, ${pick(...own.texts)} AS s ${rest} GROUP BY 2 ${maybe(() => `HAVING max(${key}) > 1`)}`,
      () =>
        `SELECT ${pick("rank()", `max(${key})`)} OVER (ORDER BY ${key} DESC NULLS FIRST) AS n, ${text(own, 0)} AS s ${rest}`,
    );
  }

  function query(outer: Reach, depth: number): string {
    const setOps = ["UNION", "UNION ALL", "EXCEPT", "INTERSECT", ...(dialect === "postgres" ? ["EXCEPT ALL"] : [])];
    let sql = select(outer, depth);
    while (random(5) === 0) sql += ` ${pick(...setOps)} ${select(outer, depth - 1)}`;
    const limit = (): string => `LIMIT ${1 + random(4)} ${maybe(() => "OFFSET 1")}`;
    return `${sql} ${maybe(() => `ORDER BY ${pick("1 NULLS FIRST, 2 NULLS LAST", "1 DESC NULLS FIRST, 2 NULLS FIRST", "2 DESC NULLS LAST, 1 NULLS LAST")} ${maybe(limit)}`)}`;
  }

  const withClause = maybe(() => {
    const name = pick("c", "payloads", "span_rows");
    const sql = `WITH ${name} AS ${pick("", "MATERIALIZED")} (${query(merged(), 1)})`;
    ctes.push({ sql: name, numbers: ["n"], texts: ["s"] });
    return sql;
  });
  return `${withClause} ${query(merged(), 2)}`;
}

const insertions =
  `api_keys payloads internal hash sqlite_master pg_authid rowid ; ' " \` -- /* */ ( ) [ ] , . * ? $1 :: \\ NOT NULL
  SELECT FROM AS IN IS ALL ANY OVER FILTER COLLATE ESCAPE ARRAY ROW CAST LATERAL NATURAL USING INTO VALUES DELETE
  RECURSIVE DISTINCT - -1 1e999 0x1 x'' () start_time attributes ->> -> 'a.b' '2025-07-02' time_bucket median`.split(
    /\s+/,
  );

/** The statement with a few tokens dropped, repeated, replaced or added. */
export function mutated(random: Random, sql: string): string {
  const pick = pickWith(random);
  const tokens = [...(sql.match(/'(?:[^']|'')*'|\w+|[<>=|]+|\S/g) ?? [])];
  for (let edits = 1 + random(2); edits > 0; edits--) {
    tokens.splice(
      random(tokens.length),
      random(2),
      ...pick([], [pick(...insertions)], [pick(...insertions)], [pick(...tokens)]),
    );
  }
  return tokens.join(" ");
}
