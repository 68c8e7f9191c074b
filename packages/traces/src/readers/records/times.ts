import { integerOf } from "../json.ts";

const secondNs = 1_000_000_000n;

/** A time in any form that dumps use, in nanoseconds, or 0 if it is none. Text without a zone is UTC. */
export function timeNs(value: unknown): bigint {
  if (Array.isArray(value)) return pairNs(value);
  return typeof value === "string" && value.includes(":") ? isoTimeNs(value) : (scaled(value, unitNs(value)) ?? 0n);
}

/** A bare number has the unit of the start time beside it. */
export function durationNs(value: unknown, start: unknown): bigint | undefined {
  if (Array.isArray(value)) return pairNs(value);
  if (typeof value === "string" && value.startsWith("P")) return isoDurationNs(value);
  return scaled(start, 1n) === undefined ? undefined : scaled(value, unitNs(start));
}

/** From 1973 on, times in seconds, milliseconds, microseconds and nanoseconds do not overlap. */
function unitNs(time: unknown): bigint {
  const size = typeof time === "object" ? 0 : Number(time);
  if (size < 1e11) return secondNs;
  if (size < 1e14) return 1_000_000n;
  return size < 1e17 ? 1000n : 1n;
}

/** Works on the digits, since a double cannot hold the product. */
export function scaled(value: unknown, unit: bigint): bigint | undefined {
  if (typeof value === "object") return undefined;
  const [, whole, fraction = ""] = /^(\d{1,21})(?:\.(\d+))?$/.exec(String(value)) ?? [];
  if (whole === undefined) return undefined;
  return BigInt(whole) * unit + (BigInt(fraction.slice(0, 9).padEnd(9, "0")) * unit) / secondNs;
}

function pairNs([seconds, nanos]: unknown[]): bigint {
  return (integerOf(seconds) ?? 0n) * secondNs + (scaled(nanos, 1n) ?? 0n);
}

function isoTimeNs(text: string): bigint {
  const [, date, time, fraction = "0", sign = "+", hours = "00", minutes = "00"] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?$/i.exec(text.trim()) ??
    [];
  const ms = Date.parse(`${date}T${time}${sign}${hours}:${minutes}`);
  return date === undefined || Number.isNaN(ms)
    ? 0n
    : BigInt(ms) * 1_000_000n + (scaled(`0.${fraction}`, secondNs) ?? 0n);
}

function isoDurationNs(text: string): bigint | undefined {
  const parts = /^P(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$/.exec(text);
  if (!parts) return undefined;
  return [86_400n, 3600n, 60n, 1n].reduce(
    (sum, seconds, at) => sum + (scaled(parts[at + 1], seconds * secondNs) ?? 0n),
    0n,
  );
}
