const MOST_WORD_LENGTH = 64;

/** Scripts that put no spaces between words, or that join particles to them. */
const unspaced = /([\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]+)/u;

const fillers = new Set(
  `a about an and any are as at be been but by can could did do does for from had has have how i if in into is it its
   me my of on or our please s should so t tell than that the their them then there these they this to was we were what
   when where which who why will with would you your`.split(/\s+/),
);

function pairsOf(run: string): string[] {
  const characters = Array.from(run);
  return characters.length === 1 ? characters : characters.slice(1).map((next, index) => characters[index] + next);
}

function withHumps(word: string): string[] {
  const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})/u);
  return parts.length > 1 ? [word, ...parts] : parts;
}

/**
 * The words by which a text is indexed and searched: only letters and digits, so none is ever an operator. Splitting
 * them here makes both databases agree, where PostgreSQL would keep a path or a dotted name whole. They do the stemming.
 */
export function wordsOf(text: string): string[] {
  const unaccented = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]|\u00ad/g, "")
    .normalize();
  return (unaccented.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [])
    .flatMap((word) => word.split(unspaced).flatMap((part, index) => (index % 2 ? pairsOf(part) : withHumps(part))))
    .filter(Boolean)
    .map((word) => word.toLowerCase().slice(0, MOST_WORD_LENGTH).toWellFormed());
}

/** The distinct words of a question that say what it is about. */
export function keywordsOf(question: string): string[] {
  return [...new Set(wordsOf(question))].filter((word) => !fillers.has(word));
}
