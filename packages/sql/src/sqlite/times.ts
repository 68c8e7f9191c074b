import { type Checking, fill } from "../check/checking.ts";
import { checkUnixSeconds, storedTime } from "../check/times.ts";
import { numberOf, stringOf, text, typed } from "../nodes.ts";
import { excerpt, refuse } from "../refusals.ts";
import type { Call, Expr, Width } from "../tree.ts";

const zero = "0000-01-01 00:00:00.000000";

/** Where each field of a stored time starts, from 0, with its unit in seconds and its number of values. */
const fields = [
  { at: 17, unit: 1, count: 60 },
  { at: 14, unit: 60, count: 60 },
  { at: 11, unit: 3600, count: 24 },
];

const secondsBefore1970 = 62_167_219_200;

export function asTime(value: Expr, checking: Checking): Expr {
  if (value.type === "time") return value;
  if (value.type === "date") return typed(fill(checking, `$1 || '${zero.slice(10)}'`, value), "time");
  // strftime keeps only milliseconds, so the fraction is taken from the text.
  const fraction = `iif(substr($1, 20, 1) = '.', substr(printf('%.6f', CAST(substr($1, 20, 7) AS real)), 2), '.000000')`;
  // SQLite reads an offset only as +01:00, and ISO 8601 also has +01 and +0100.
  const shortOffsets = "datetime($1 || ':00'), datetime(substr($1, 1, length($1) - 2) || ':' || substr($1, -2))";
  const seconds =
    value.kind === "call" && timeFunctions.has(value.name)
      ? "datetime($1, 'auto')"
      : `coalesce(datetime($1, 'auto'), ${shortOffsets})`;
  return typed(fill(checking, `${seconds} || ${fraction}`, value), "time");
}

/** Cuts the text wherever the width allows it, which costs a fraction of parsing each time. */
function bucketSql(width: Width): string {
  const keep = (length: number): string => `substr($1, 1, ${length}) || '${zero.slice(length)}'`;
  const floor = (at: number, step: number, count: number, first: number): string => {
    const starts = Array.from({ length: count }, (_, value) => String(value - (value % step) + first).padStart(2, "0"));
    const start = `substr('${starts.join("")}', substr($1, ${at + 1}, 2) * 2 + (${1 - 2 * first}), 2)`;
    return `substr($1, 1, ${at}) || ${start} || '${zero.slice(at + 2)}'`;
  };
  if ("months" in width)
    return width.months === 1 ? keep(7) : width.months === 12 ? keep(4) : floor(5, width.months, 12, 1);
  const { seconds, origin } = width;
  if (seconds === 86_400) return keep(10);
  for (const { at, unit, count } of fields) {
    const step = seconds / unit;
    if (!Number.isInteger(step) || step >= count || count % step !== 0) continue;
    return step === 1 ? keep(at + 2) : step === 10 ? keep(at + 1) : floor(at, step, count, 0);
  }
  // Division rounds towards zero, so times are first moved past it.
  const shift = Math.ceil(secondsBefore1970 / seconds) * seconds - origin;
  return `datetime((unixepoch($1) + ${shift}) / ${seconds} * ${seconds} - ${shift}, 'unixepoch') || '.000000'`;
}

export const timeBucket = (width: Width, time: Expr, checking: Checking): Expr =>
  fill(checking, bucketSql(width), time);

const modifier =
  /^([+-]?(\d+\.?\d*|\.\d+) +(second|minute|hour|day|month|year)s?|[+-]?\d\d:\d\d(:\d\d(\.\d+)?)?|[+-]\d{4,5}-\d\d-\d\d( [\d:.]+)?|(start|end) of (day|month|year)|weekday -?[0-6]|unixepoch|julianday|auto|localtime|utc|subsec(ond)?|ceiling|floor)$/i;

const timeValue =
  /^(now|subsec(ond)?|-?[\d.]+|(-?\d{4}-\d\d-\d\d[T ]*)?(\d\d:\d\d(:\d\d(\.\d+)?)? *(Z|[+-]\d\d:\d\d)?)?) *$/i;

const longestTime = 100;

const lastJulianDay = 5_373_484.5;

export const timeFunctions: ReadonlySet<string> = new Set([
  "date",
  "time",
  "datetime",
  "julianday",
  "unixepoch",
  "strftime",
]);

/** SQLite answers NULL to a time, format or modifier that it does not know, and a filter on NULL keeps no rows. */
export function checkTimeCall(call: Call): Expr {
  const format = call.name === "strftime" ? stringOf(call.args[0]) : undefined;
  const at = call.name === "strftime" ? 1 : 0;
  const [time, ...modifiers] = call.args.slice(at).map(stringOf);
  checkUnixSeconds(call.args[at]);
  const isJulian = modifiers.every((word) => word !== undefined && !/^(unixepoch|auto)$/i.test(word));
  if (isJulian && (numberOf(call.args[at]) ?? 0) > lastJulianDay) {
    refuse(`${call.name}() reads a number as a Julian day.`, "For Unix seconds, write datetime(n, 'unixepoch').");
  }
  if (time !== undefined && (time.length > longestTime || !timeValue.test(time))) {
    const stored = storedTime(time);
    if (stored) return checkTimeCall({ ...call, args: call.args.with(at, text(stored)) });
    refuse(
      `${call.name}() cannot read '${excerpt(time)}' as a time.`,
      "Write 'now' or '2025-07-02T16:00:00Z'. In strftime the format comes first, and modifiers follow the time.",
    );
  }
  const unknown = modifiers.find((word) => word !== undefined && (word.length > longestTime || !modifier.test(word)));
  if (unknown !== undefined) {
    refuse(
      `'${excerpt(unknown)}' is not a modifier of ${call.name}().`,
      "Write '-7 days' (or seconds, minutes, hours, months, years), 'start of day' or 'weekday 1'. To round a time, use time_bucket('1 week', start_time).",
    );
  }
  if (format === undefined) return call;
  const field = format.match(/%./g)?.find((code) => !/[defFGgHIjJklmMpPRsSTUuVwWY%]/.test(code.charAt(1)));
  if (field) refuse(`strftime has no ${field}.`, "It has %Y %m %d %H %M %S %f %s %j %w %u %W %V %F and %T.");
  if (/^(%[dfGgHIjJmMsSUuVwWY])+$/.test(format)) return typed(call, "digits");
  if (/^(%Y-%m-%d|%F)$/.test(format)) return typed(call, "date");
  if (/^(%Y-%m-%d|%F)[ T](%H:(%M|00)|%T|%R)/.test(format)) return typed(call, "timeText");
  return /[:-]%|%[TR]/.test(format) ? typed(call, "interval") : call;
}
