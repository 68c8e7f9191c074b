import type { Dialect } from "./catalog.ts";
import type { Checking } from "./check/checking.ts";
import type { Call, Cast, Expr, Operator, Query, SortKey, Width } from "./tree.ts";

/** A step into JSON: an object's key or an array's index. */
export type JsonPath = readonly (string | number)[];

export interface Statement {
  readonly query: Query;
  readonly paramCount: number;
}

/** All that differs between the engines. The policy in `check/` is written once, against this. */
export interface DialectFacts {
  readonly name: Dialect;
  readonly engine: string;
  /** Reads an agent's statement, refusing what is not one SELECT within the depth. */
  read(sql: string, depthLimit: number): Statement;
  /** Reads text that the guard wrote. */
  reread(sql: string): Query;

  /** Every WITH acts as WITH RECURSIVE. */
  readonly alwaysRecursive: boolean;
  /** In `SELECT *`, the columns of USING come before the rest. */
  readonly sharedColumnsFirst: boolean;
  /** A selected column must be grouped, aggregated, or fixed by a grouped primary key. */
  readonly strictGrouping: boolean;
  /** Changes to the shape of a checked query, which spare the engine work or get round a rule of its grammar. */
  readonly rewrites: readonly ((query: Query, checking: Checking) => void)[];
  /** Functions in FROM take a list of column names, may stand in a select list, and a table's alias is a value. */
  readonly hasRowValues: boolean;

  /** Working spellings of functions that are not here, by name. */
  readonly missingFunctions: ReadonlyMap<string, string>;
  /** How to turn Unix seconds `n` into a time. */
  readonly fromUnixTime: string;
  /** How to turn `start_time` into Unix seconds. */
  readonly toUnixTime: string;

  boolean(value: boolean): Expr;
  /** `utc` is in the form `2025-07-02 16:40:38.519404`. */
  timeLiteral(utc: string): Expr;
  /** A value that is no literal, as a time that compares rightly with stored times. */
  asTime(value: Expr, checking: Checking): Expr;
  /** Text that is no ISO 8601 time, but which the engine reads as one. */
  readonly timeWords: RegExp;
  timeBucket(width: Width, time: Expr, checking: Checking): Expr;
  jsonAt(json: Expr, path: JsonPath, as: "json" | "extracted"): Expr;
  /** A key such as `0` finds an array's element as well as an object's member. */
  readonly keysIndexArrays: boolean;

  /** Each takes a node whose operands are checked, and makes it right on this engine or refuses it. */
  call(call: Call, checking: Checking): Expr;
  cast(cast: Cast, checking: Checking): Expr;
  operator(operator: Operator, checking: Checking): Expr;
  /** Makes values that are compared with each other, none of them a time, comparable. */
  comparable(values: readonly Expr[], checking: Checking): readonly Expr[];
  /** The keys that sort as this one is meant to. Without the `value` that it stands for, it must stay one key. */
  orderKeys(key: SortKey, value: Expr | undefined, checking: Checking): SortKey[];
  readonly collations: ReadonlySet<string>;
}
