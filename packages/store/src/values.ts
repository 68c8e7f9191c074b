import { ToolError } from "@spangate/core";
import { type Expression, type OperationNode, ValueNode } from "kysely";
import { type IsoTime, toIsoTime } from "./iso-time.ts";

/** A parameter that each backend binds in its own form. */
export abstract class Encoded<Read> implements Expression<Read> {
  abstract toSqlite(): string;
  abstract toPostgres(): string;

  get expressionType(): Read | undefined {
    return undefined;
  }

  toOperationNode(): OperationNode {
    return ValueNode.create(this);
  }
}

export class Time extends Encoded<IsoTime> {
  readonly iso: IsoTime;

  constructor(text: IsoTime) {
    super();
    this.iso = text;
  }

  toSqlite(): string {
    return `${this.iso.slice(0, 10)} ${this.iso.slice(11, 26)}`;
  }

  toPostgres(): string {
    return this.iso;
  }
}

/** An escaped backslash, or an escape that jsonb refuses: NUL or half a surrogate pair. */
const jsonbEscapes = /\\\\|\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f]..)/gi;

export class Json<Value> extends Encoded<Value> {
  readonly text: string;

  constructor(text: string) {
    super();
    this.text = text;
  }

  toSqlite(): string {
    return this.text;
  }

  toPostgres(): string {
    if (!this.text.includes("\\u")) return this.text;
    return this.text.replace(jsonbEscapes, (found, refused) => (refused ? "\\ufffd" : found));
  }
}

function isRealTime(text: string): boolean {
  const day = text.slice(0, 10);
  return new Date(day).toJSON()?.startsWith(day) === true && !Number.isNaN(Date.parse(text));
}

/**
 * The one way to write or compare a time: a `Date`, ISO 8601 text, or nanoseconds since 1970. Microseconds are kept.
 * A time that was read goes through here too before it is compared, since SQLite stores another form.
 */
export function time(value: Date | string | bigint = new Date()): Time {
  if (typeof value === "bigint") {
    const millis = new Date(Number(value / 1_000_000n)).toISOString().slice(0, 23);
    return new Time(`${millis}${String((value / 1000n) % 1000n).padStart(3, "0")}Z` as IsoTime);
  }
  const text = toIsoTime(typeof value === "string" ? value : (value.toJSON() ?? ""));
  if (text && isRealTime(text)) return new Time(text);
  throw new ToolError("invalid_input", `"${value}" is not a time.`, "Write it like 2025-07-02T16:40:38Z.");
}

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** The one way to write JSON. A bigint is stored digit for digit. */
export function json<Value>(value: Value): Json<Value> {
  try {
    return new Json(JSON.stringify(value) ?? "null");
  } catch {
    // A replacer makes serialising several times slower, so only a value that holds a bigint pays for one.
    return new Json(JSON.stringify(value, (_, item) => (typeof item === "bigint" ? rawJSON(String(item)) : item)));
  }
}
