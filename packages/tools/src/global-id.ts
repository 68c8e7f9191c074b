/** The id that the API shows for a row: base64 of `Type:rowid`, as Phoenix writes it. */
export function globalId(type: string, rowid: number): string {
  return btoa(`${type}:${rowid}`);
}

// Phoenix's row ids are 32-bit on PostgreSQL, which answers a larger parameter with an error instead of no row.
const LARGEST_ROWID = 2 ** 31 - 1;

/** The row that an id names: a global id of this type, or a row id as SQL shows it. Anything else is undefined. */
export function rowidOf(type: string, id: string | number): number | undefined {
  const text = String(id);
  const digits = /^\d+$/.test(text);
  const rowid = Number(
    digits
      ? text
      : Buffer.from(text, "base64")
          .toString()
          .slice(type.length + 1),
  );
  const valid = Number.isInteger(rowid) && rowid >= 0 && rowid <= LARGEST_ROWID;
  return valid && (digits || globalId(type, rowid) === text) ? rowid : undefined;
}
