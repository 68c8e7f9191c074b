/** Stands for a value that is not known, which is never shown as zero. */
export const absent = "–";

type Amount = number | null | undefined;

const plain = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const money = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

const known =
  (show: (value: number) => string) =>
  (value: Amount): string =>
    typeof value === "number" ? show(value) : absent;

function inUnits(value: number, units: readonly (readonly [size: number, name: string])[]): string {
  const [size, name] = units.findLast(([least], index) => index === 0 || Math.abs(value) >= least) ?? [1, ""];
  return `${rounded.format(value / size)} ${name}`;
}

export const count = known(plain.format);
export const compact = known(short.format);
export const percent = known((share) => `${rounded.format(share * 100)}%`);
export const dollars = known((usd) => `$${(usd > 0 && usd < 0.1 ? rounded : money).format(usd)}`);
/** For a column of small amounts, whose points should line up. */
export const fineDollars = known((usd) => (usd > 0 && usd < 0.0001 ? "<$0.0001" : `$${usd.toFixed(4)}`));
/** For an axis, whose round numbers would not be round in minutes. */
export const seconds = known((ms) => (ms < 1000 ? `${short.format(ms)} ms` : `${short.format(ms / 1000)} s`));
export const bytes = known((size) =>
  inUnits(size, [
    [1, "B"],
    [1e3, "kB"],
    [1e6, "MB"],
    [1e9, "GB"],
  ]),
);
export const duration = known((ms) =>
  inUnits(ms, [
    [1, "ms"],
    [1000, "s"],
    [60_000, "min"],
    [3_600_000, "h"],
    [86_400_000, "d"],
  ]),
);

export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** In UTC, as the tools and SQL give times. */
export function moment(time: string | number | null | undefined, to: "minute" | "second" = "second"): string {
  if (time === null || time === undefined) return absent;
  return new Date(time)
    .toISOString()
    .slice(0, to === "minute" ? 16 : 19)
    .replace("T", " ");
}

export function cut(text: string, most: number): string {
  return text.length <= most
    ? text
    : `${text.slice(0, most).toWellFormed()}… (${count(text.length)} characters in all)`;
}

export const asText = (value: unknown, indent = 0): string =>
  typeof value === "string" ? value : JSON.stringify(value ?? null, null, indent);

export function link(path: string, query: Readonly<Record<string, string | number | null | undefined>>): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === null || value === undefined ? [] : [[name, String(value)]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
