import { ToolError } from "@spangate/core";
import type { Visit } from "../visit.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MOST_STEPS = 60;

/** Each ends at the project's latest trace, so that imported traces show as well as live ones. */
export const ranges: ReadonlyMap<string, number> = new Map([
  ["1h", HOUR],
  ["24h", DAY],
  ["7d", 7 * DAY],
  ["30d", 30 * DAY],
  ["All", Number.POSITIVE_INFINITY],
]);

const steps = [...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE), ...[1, 2, 3, 6, 12].map((n) => n * HOUR)];

/** Whole steps from `from` up to `to`, so that no bar is low only because the period cuts it. */
export interface Period {
  readonly from: number;
  readonly to: number;
  readonly stepMs: number;
  /** Absent when the times were typed in. */
  readonly range?: string;
}

function inSteps(from: number, to: number): Period {
  const least = (to - from) / MOST_STEPS;
  const days = Math.ceil(least / DAY);
  // `time_bucket` starts whole weeks on a Monday, and any other width at 1970.
  const stepMs = steps.find((step) => step >= least) ?? (days % 7 === 0 ? days + 1 : days) * DAY;
  return { from: Math.floor(from / stepMs) * stepMs, to: Math.ceil(to / stepMs) * stepMs, stepMs };
}

function typedTime(text: string): number {
  const time = /^(19[7-9]|2[0-2]\d)\d-\d\d-\d\dT\d\d:\d\d(:\d\d)?$/.test(text) ? Date.parse(`${text}Z`) : Number.NaN;
  if (Number.isNaN(time))
    throw new ToolError(
      "invalid_input",
      `"${text}" is not a time between 1970 and 2299.`,
      "Write it as 2026-01-15T09:00, in UTC.",
    );
  return time;
}

export function chosenPeriod(query: Visit["query"], firstTrace: string, lastTrace: string): Period {
  const [first, end] = [Date.parse(firstTrace), Date.parse(lastTrace) + 1];
  if (query.from ?? query.to) {
    const [from, to] = [query.from ? typedTime(query.from) : first, query.to ? typedTime(query.to) : end];
    if (from >= to)
      throw new ToolError(
        "invalid_input",
        "The period ends before it starts.",
        "Go back and pick an earlier start or a later end.",
      );
    return inSteps(from, to);
  }
  const { range = "24h" } = query;
  const length = ranges.get(range);
  if (!length)
    throw new ToolError("invalid_input", `No range is named "${range}".`, `Use ${[...ranges.keys()].join(", ")}.`);
  return { ...inSteps(Math.min(Math.max(first, end - length), end - 10 * MINUTE), end), range };
}

export const iso = (time: number): string => new Date(time).toISOString();
