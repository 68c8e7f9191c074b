const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;

/** A number with its sign and separators, a word, or one symbol or character of a script without spaces. */
const WORD = new RegExp(
  String.raw`(?:(?<![\p{L}\p{N}])-?\.?)?\p{N}+(?:[.,]\p{N}+)*|[[\p{L}\p{M}]--[${UNSPACED}]]+|[[\p{L}\p{M}\p{S}#%]--[\x60]]`,
  "gv",
);

const fold = (text: string): string => text.normalize("NFKC").toLowerCase().replaceAll("\u2212", "-").trim();

/** A JSON object or array as its keys and values with the keys sorted, since their order means nothing. Other text as it is. */
function unorderedJson(text: string): string {
  const json = text.trim().replace(/^```\w*|```$/g, "");
  if (!/^\s*[[{]/.test(json)) return text;
  try {
    return JSON.parse(json, (_, value, context?: { source?: string }) => {
      if (Array.isArray(value)) return value.join(" ");
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return context?.source;
      if (typeof value !== "object" || value === null) return String(value);
      return Object.keys(value)
        .sort()
        .map((key) => `${key} ${value[key]}`)
        .join(" ");
    });
  } catch {
    return text;
  }
}

/**
 * How much of two texts is the same words in the same order, from 0 to 100: the F-measure of their longest common
 * subsequence of words (ROUGE-L). Order counts so that "a beats b" does not match "b beats a" in full.
 */
export function wordMatch(answer: string, expected: string): number {
  const given = fold(unorderedJson(answer)).match(WORD);
  const wanted = fold(unorderedJson(expected)).match(WORD);
  if (!given || !wanted) return fold(answer) === fold(expected) ? 100 : 0;
  // Rounded down, so that only a full match is 100.
  return Math.floor((20_000 * commonLength(given, wanted)) / (given.length + wanted.length)) / 100;
}

/** The bit-parallel method of Crochemore and others: a row of the usual table is one BigInt, with a 0 at each step up. */
function commonLength(first: readonly string[], second: readonly string[]): number {
  if (first.length > second.length) return commonLength(second, first);
  const places = new Map<string, bigint>();
  for (const [index, word] of first.entries()) places.set(word, (places.get(word) ?? 0n) | (1n << BigInt(index)));
  const ones = (1n << BigInt(first.length)) - 1n;
  let row = ones;
  for (const word of second) {
    const matches = row & (places.get(word) ?? 0n);
    if (matches) row = ((row + matches) | (row - matches)) & ones;
  }
  return (row ^ ones).toString(2).replaceAll("0", "").length;
}
