const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

const MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";

/** What a spreadsheet reads as a number, amount, date, time or truth value, and saves in another form. */
const CONVERTED = new RegExp(
  `^([(\\p{Sc}.,]*\\d[\\d\\s.,:/-]*(e[+-]?\\d+|[ap]m?|[%)\\p{Sc}]|${MONTH}[\\d\\s,/-]*)?|${MONTH}[\\s./-]*\\d[\\d\\s,/-]*|true|false)$`,
  "iu",
);

/** A longer number is shown, and saved again, rounded or with an exponent. */
const isShownAsWritten = (text: string): boolean => text.length <= 11 && /^(0|[1-9]\d*)(\.\d*[1-9])?$/.test(text);

/** Apostrophes are passed over, so that text which starts with one gets one more and the guard comes off exactly. */
function needsGuard(cell: string): boolean {
  const text = cell.replace(/^'+/, "");
  return FORMULA.test(text) || (CONVERTED.test(text.trim()) && !isShownAsWritten(text));
}

/** A CSV cell that a spreadsheet neither runs nor rewrites. */
export const guardCell = (cell: string): string => (needsGuard(cell) ? `'${cell}` : cell);

export const unguardCell = (cell: string): string => (cell.startsWith("'") && needsGuard(cell) ? cell.slice(1) : cell);
