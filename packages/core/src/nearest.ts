import { distance } from "fastest-levenshtein";

/** A guessed name often has the right noun and another word for the verb. */
const sameVerbs: readonly (readonly [RegExp, string])[] = [
  [/^(add|make|new|save|upload|upsert)(?=[A-Z_-])/, "create"],
  [/^(execute|invoke|start|trigger)(?=[A-Z_-])/, "run"],
  [/^(fetch|load|read)(?=[A-Z_-])/, "get"],
  [/^(drop|remove)(?=[A-Z_-])/, "delete"],
];

const fold = (name: string): string =>
  name
    .slice(0, 200)
    .toLowerCase()
    .replace(/[-_\s]/g, "");

const withCommonVerb = (name: string): string =>
  sameVerbs.reduce((text, [verbs, verb]) => text.replace(verbs, verb), name);

/** From 0 for the same name to 1 for nothing in common. */
function unlikeness(first: string, second: string): number {
  const [a, b] = [fold(first), fold(second)];
  const share = distance(a, b) / Math.max(a.length, b.length, 1);
  return Math.min(a.length, b.length) > 2 && (a.includes(b) || b.includes(a)) ? share / 2 : share;
}

/** The candidates that a mistyped or half-remembered name most likely meant, best first. */
export function nearest(name: string, candidates: Iterable<string>, most = 3): string[] {
  const reworded = withCommonVerb(name);
  return Array.from(candidates, (candidate) => ({
    candidate,
    score: Math.min(unlikeness(name, candidate), unlikeness(reworded, withCommonVerb(candidate))),
  }))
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
