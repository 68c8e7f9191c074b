const FILLERS = new Set(
  "a an and are as at be by can do for from how i in into is it its mcp me my of on or that the this to tool tools what which with".split(
    " ",
  ),
);

/** Verbs that tools use for one act. */
const SYNONYMS = [
  ["create", "add", "new", "make", "insert", "upsert"],
  ["delete", "remove", "drop", "erase"],
  ["get", "read", "fetch", "load", "show"],
  ["list", "browse", "all"],
  ["search", "find", "query", "lookup"],
  ["update", "edit", "change", "modify", "set"],
  ["run", "execute", "invoke", "start", "trigger"],
  ["save", "store", "write", "upload"],
  ["eval", "evaluation", "evaluate", "judge", "score"],
];

/** Enough for `queries` to meet `query` and `saved` to meet `save`. */
function stem(word: string): string {
  if (word.length <= 3) return word;
  return word
    .replace(/ies$/, "y")
    .replace(/(?<![su])s$/, "")
    .replace(/(?<=...)(?:ing|ed|e)$/, "")
    .replace(/([^ls])\1$/, "$1");
}

/** The words of prose or of a name in any case style. `GitHub` gives its halves and the whole. */
export function termsOf(text: string): string[] {
  return (text.match(/[\p{L}\p{N}]+/gu) ?? [])
    .flatMap((word) => {
      const parts = word.split(/(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u);
      return parts.length > 1 ? [...parts, word] : parts;
    })
    .map((word) => word.toLowerCase())
    .filter((word) => !FILLERS.has(word))
    .map(stem);
}

const SENSES = new Map(SYNONYMS.flatMap((group) => group.map((word) => [stem(word), `~${group[0]}`] as const)));

/** A term that stands for all the synonyms of this one, so that a rare synonym counts no more than a common one. */
export function senseOf(term: string): string {
  return SENSES.get(term) ?? term;
}

export function withSenses(terms: readonly string[]): string[] {
  return terms.flatMap((term) => [...new Set([term, senseOf(term)])]);
}
