import { distance } from "fastest-levenshtein";

/** A guessed name often has the right noun and another word for the verb. */
const sameVerbs: readonly (readonly [RegExp, string])[] = [
  [/^(add|make|new|save|upload|upsert)(?=[A-Z_-])/, "create"],
  [/^(execute|invoke|start|trigger)(?=[A-Z_-])/, "run"],
  [/^(fetch|load|read)(?=[A-Z_-])/, "get"],
  [/^(drop|remove)(?=[A-Z_-])/, "delete"],
];

function fold(name: string): string {
  const plain = sameVerbs.reduce((text, [verbs, verb]) => text.replace(verbs, verb), name.slice(0, 200));
  return plain.toLowerCase().replace(/[-_\s]/g, "");
}

/** The candidates that a mistyped or half-remembered name most likely meant, best first. */
export function nearest(name: string, candidates: Iterable<string>, most = 3): string[] {
  const wanted = fold(name);
  return Array.from(candidates, (candidate) => {
    const folded = fold(candidate);
    const share = distance(wanted, folded) / Math.max(wanted.length, folded.length, 1);
    const contained =
      Math.min(wanted.length, folded.length) > 2 && (folded.includes(wanted) || wanted.includes(folded));
    return { candidate, score: contained ? share / 2 : share };
  })
    .filter(({ score }) => score <= 0.5)
    .sort((a, b) => a.score - b.score)
    .slice(0, most)
    .map(({ candidate }) => candidate);
}

/** "Did you mean a or b? ", or nothing when no candidate is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const names = nearest(name, candidates);
  return names.length > 0 ? `Did you mean ${names.join(" or ")}? ` : "";
}
