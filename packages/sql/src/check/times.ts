import { numberOf, stringOf, typed } from "../nodes.ts";
import { excerpt, refuse } from "../refusals.ts";
import type { Expr } from "../tree.ts";
import type { Checking } from "./checking.ts";
import { isNumber, isTime } from "./types.ts";

const isoTime =
  /^(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ](\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?)? ?(?:Z|UTC|GMT|([+-])(\d\d)(?::?(\d\d))?)?)?)?$/i;

const basicFormat = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)/;

/** ISO 8601, or a start of it, as stored UTC text. Without an offset it is UTC. */
export function storedTime(written: string): string | undefined {
  const match = isoTime.exec(written.trim().replace(basicFormat, "$1-$2-$3T$4:$5:$6"));
  if (!match) return undefined;
  const [, year, month = "1", day = "1", hour = "0", minute = "0", second = "0", fraction = "", sign, ...zone] = match;
  const two = (part: string): string => part.padStart(2, "0");
  const date = `${year}-${two(month)}-${two(day)}`;
  const offset = sign ? `${sign}${zone[0]}:${zone[1] ?? "00"}` : "Z";
  const time = new Date(`${date}T${two(hour)}:${two(minute)}:${two(second)}${offset}`);
  // Date takes 30 February as a day in March.
  if (Number.isNaN(time.getTime()) || new Date(date).getUTCDate() !== Number(day)) return undefined;
  const utc = time.toISOString();
  return /^\d/.test(utc)
    ? `${utc.slice(0, 10)} ${utc.slice(11, 19)}.${fraction.slice(0, 6).padEnd(6, "0")}`
    : undefined;
}

/** The value in the form of stored times, so that it compares and sorts with them. */
export function toTime(value: Expr, checking: Checking): Expr {
  const { dialect } = checking;
  if (value.type === "null") return value;
  if (isNumber(value) || value.type === "digits" || value.type === "boolean") {
    refuse(
      "A number cannot stand where a time is needed.",
      `Use ISO 8601 text such as '2025-07-02T16:00:00Z', or ${dialect.fromUnixTime} for Unix seconds.`,
    );
  }
  const written = stringOf(value);
  if (written === undefined || dialect.timeWords.test(written)) return dialect.asTime(value, checking);
  const utc = storedTime(written);
  if (utc === undefined) {
    refuse(`'${excerpt(written)}' is not a time.`, "Write ISO 8601, such as '2025-07-02' or '2025-07-02T16:00:00Z'.");
  }
  return typed(dialect.timeLiteral(utc), "time");
}

const isOtherText = (value: Expr): boolean => value.kind === "string" && storedTime(value.value) === undefined;

/** Values that are compared with each other, of which one at least is a time. */
export function comparableTimes(values: readonly Expr[], checking: Checking): readonly Expr[] {
  const known = values.filter(({ type }) => type !== "null");
  const isDay = (value: Expr): boolean => {
    const written = stringOf(value);
    return written === undefined ? value.type === "date" : storedTime(written)?.slice(0, 10) === written;
  };
  if (known.length < 2 || known.every(isDay)) return values;
  // Text that may hold a time may also hold a placeholder, as coalesce(end_time, 'running') does.
  if (known.every(({ type }) => type !== "time" && type !== "date") && known.some(isOtherText)) return values;
  return values.map((value) => toTime(value, checking));
}

/** Values of which any may be the result, as in CASE. Beside a stored time, each that is surely a time takes its form. */
export function alternativeTimes(values: readonly Expr[], checking: Checking): readonly Expr[] {
  const isSure = (value: Expr): boolean =>
    value.type === "null" ||
    value.type === "time" ||
    (value.kind === "string" ? !isOtherText(value) : isTime(value) && isClockReading(value));
  const mixed = values.some(({ type }) => type === "time") && values.every(isSure);
  return mixed ? values.map((value) => toTime(value, checking)) : values;
}

const isClockReading = (value: Expr): boolean =>
  value.type === "date" ||
  value.kind === "literal" ||
  (value.kind === "call" && /^(datetime|strftime)$/.test(value.name));

const lastUnixSecond = 253_402_300_799;

/** `Date.now()` gives milliseconds, which as seconds are no time on SQLite and a far-off year on PostgreSQL. */
export function checkUnixSeconds(value: Expr | undefined): void {
  const seconds = numberOf(value) ?? 0;
  if (seconds <= lastUnixSecond) return;
  refuse(`${seconds} is past the year 9999 as Unix seconds.`, "Divide milliseconds by 1000.0, or pass ISO 8601 text.");
}

/** Says so when a bare date ends a range or is matched, since it means midnight and not the whole day. */
export function noteBareDate(op: string, [time, ...bounds]: readonly Expr[], checking: Checking): void {
  const last = stringOf(bounds.at(-1));
  if (time?.type !== "time" || !last || !/^\d{4}-\d\d-\d\d$/.test(last) || !["=", "<=", "BETWEEN"].includes(op)) return;
  checking.notes.add(`'${last}' means 00:00 UTC on that day. To take in the whole day, compare date(…) with it.`);
}
