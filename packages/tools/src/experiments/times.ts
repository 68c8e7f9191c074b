import { type Time, time } from "@spangate/store";
import { z } from "zod";

const isoTime = z.iso
  .datetime({ offset: true })
  .refine((text) => Date.parse(text) >= 0 && Date.parse(text) < Date.UTC(2200), "Expected a year from 1970 to 2199");

// Date stops at milliseconds, and both databases keep microseconds.
function toMicros(text: string): number {
  const beyondMillis = /\.\d{3}(\d{1,3})/.exec(text)?.[1] ?? "";
  return Date.parse(text) * 1000 + Number(beyondMillis.padEnd(3, "0"));
}

const fromMicros = (micros: number): Time => time(BigInt(micros) * 1000n);

export interface Interval {
  readonly start_time: string;
  readonly end_time: string;
}

export const latencyMs = ({ start_time, end_time }: Interval): number =>
  (toMicros(end_time) - toMicros(start_time)) / 1000;

/** Both ends in UTC, from whichever of the three is known. With no time given, the interval ends now. */
export function completeInterval(
  given: Partial<Interval> & { readonly latency_ms?: number },
): Record<keyof Interval, Time> {
  const length = Math.round((given.latency_ms ?? 0) * 1000);
  const start = given.start_time === undefined ? undefined : toMicros(given.start_time);
  const end = given.end_time ? toMicros(given.end_time) : start === undefined ? Date.now() * 1000 : start + length;
  return { start_time: fromMicros(start ?? Math.max(end - length, 0)), end_time: fromMicros(end) };
}

export const timeFields = { start_time: isoTime.optional(), end_time: isoTime.optional() };

export const timesInOrder = z.refine<Partial<Interval>>(
  ({ start_time, end_time }) => !start_time || !end_time || !(toMicros(end_time) < toMicros(start_time)),
  { path: ["end_time"], error: "It is before start_time" },
);
