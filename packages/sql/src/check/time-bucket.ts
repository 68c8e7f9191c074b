import { stringOf } from "../nodes.ts";
import { byName, excerpt, refuse } from "../refusals.ts";
import type { Call, Expr, Width } from "../tree.ts";
import type { Checking } from "./checking.ts";
import { toTime } from "./times.ts";

const day = 86_400;
const week = 7 * day;
const firstMonday = 4 * day;

const secondsIn = byName({
  "s sec secs second seconds": 1,
  "m min mins minute minutes": 60,
  "h hr hrs hour hours": 3600,
  "d day days": day,
  "w week weeks": week,
});

const monthsIn = byName({ "mon mons month months": 1, "quarter quarters": 3, "y year years": 12 });

const usage =
  "Write time_bucket('10 minutes', start_time), in seconds, minutes, hours, days or weeks, or 1, 2, 3, 4, 6 or 12 months.";

function parseWidth(written: string): Width | undefined {
  const spelled = written.trim().toLowerCase();
  if (spelled.length > 60 || !/^([a-z]+|(\d+(\.\d+)? *[a-z]+ *)+)$/.test(spelled)) return undefined;
  let seconds = 0;
  let months = 0;
  for (const [, count, unit = ""] of spelled.matchAll(/([\d.]+)? *([a-z]+)/g)) {
    if (!secondsIn.has(unit) && !monthsIn.has(unit)) return undefined;
    seconds += Number(count ?? 1) * (secondsIn.get(unit) ?? 0);
    months += Number(count ?? 1) * (monthsIn.get(unit) ?? 0);
  }
  if (months > 0) return seconds === 0 && Number.isInteger(months) && 12 % months === 0 ? { months } : undefined;
  if (!Number.isInteger(seconds) || seconds < 1 || seconds > 10_000 * day) return undefined;
  return { seconds, origin: seconds % week === 0 ? firstMonday : 0 };
}

export function checkTimeBucket({ args, over, filter, distinct }: Call, checking: Checking): Expr {
  const [first, time] = args;
  const written = stringOf(first?.kind === "cast" && !first.size ? first.value : first);
  if (written === undefined || !time || args.length > 2 || over || filter || distinct) {
    refuse("time_bucket takes a width, as a literal or a parameter, and then a time.", usage);
  }
  const width = parseWidth(written) ?? refuse(`'${excerpt(written)}' is not a width for time_bucket.`, usage);
  const bucket = { width, time: toTime(time, checking) };
  return { ...checking.dialect.timeBucket(width, bucket.time, checking), type: "time", bucket };
}
