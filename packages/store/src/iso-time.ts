declare const iso: unique symbol;

/** A time as it is read: `2025-07-02T16:40:38.519404Z`. The width is fixed, so these sort as text. */
export type IsoTime = string & { readonly [iso]: true };

const timeText = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)?\s*(?:Z|([+-])(\d\d)(?::?(\d\d))?)?)?$/;

/** The form that SQLite stores, which is most of what is read. */
export const storedTime = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}$/;

/** Reads ISO 8601 and both databases' own text. Without an offset the time is UTC. */
export function toIsoTime(text: string): IsoTime | undefined {
  if (storedTime.test(text)) return `${text.slice(0, 10)}T${text.slice(11)}Z` as IsoTime;
  const parts = timeText.exec(text);
  if (!parts) return undefined;
  const [, date, clock = "00:00", seconds = "00", fraction = "", sign, hours = "00", minutes = "00"] = parts;
  let whole = `${date}T${clock}:${seconds}`;
  if (hours !== "00" || minutes !== "00") {
    const moment = new Date(`${whole}${sign}${hours}:${minutes}`);
    if (Number.isNaN(moment.getTime())) return undefined;
    whole = moment.toISOString().slice(0, 19);
  }
  return `${whole}.${fraction.slice(0, 6).padEnd(6, "0")}Z` as IsoTime;
}
