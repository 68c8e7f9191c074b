import { isObject, type Schema, type Tool } from "@spangate/core";
import MiniSearch from "minisearch";
import { type Entry, isSaved, toolEntry } from "./entries.ts";
import { senseOf, termsOf, withSenses } from "./words.ts";

export interface ToolIndex {
  /** The tools and these saved programs that match, best first. */
  search(query: string, saved: readonly Entry[], isOpen: (entry: Entry) => boolean): Entry[];
}

const MOST_FIELD_CHARS = 1000;
const MOST_QUERY_TERMS = 24;
/** What the very word adds to a match of its sense. */
const SAME_WORD_WEIGHT = 0.2;
/** A query that only names a thing seldom wants it deleted. */
const UNASKED_DELETE_WEIGHT = 0.5;
/** A match this far below the best shares only a common word with the query. */
const LEAST_SHARE_OF_BEST = 0.1;

function parameterText(schema: unknown, depth: number): string {
  const properties = isObject(schema) && isObject(schema.properties) && depth > 0 ? schema.properties : {};
  return Object.entries(properties)
    .slice(0, 50)
    .map(([name, property]) => {
      const { description }: Schema = isObject(property) ? property : {};
      return `${name} ${typeof description === "string" ? description : ""} ${parameterText(property, depth - 1)}`;
    })
    .join(" ");
}

function fieldOf(entry: Entry, field: string): string {
  if (field === "id") return entry.id;
  if (field === "name") return isSaved(entry) ? entry.label : entry.declared.name;
  const text = field === "summary" ? entry.declared.summary : parameterText(entry.declared.inputSchema, 2);
  return text.slice(0, MOST_FIELD_CHARS);
}

export function indexTools(tools: readonly Tool<never>[]): ToolIndex {
  const index = new MiniSearch<Entry>({
    fields: ["name", "summary", "parameters"],
    extractField: fieldOf,
    tokenize: (text) => withSenses(termsOf(text)),
    searchOptions: { boost: { name: 3, parameters: 0.3 }, tokenize: (text) => text.split(" ") },
  });
  const entries = new Map(tools.map((tool) => [tool.name, toolEntry(tool)]));
  index.addAll([...entries.values()]);
  let indexedSaved = new Map<string, Entry>();

  function holdSaved(saved: readonly Entry[]): void {
    const next = new Map(saved.map((entry) => [entry.id, entry]));
    index.removeAll([...indexedSaved.values()].filter(({ id }) => !next.has(id)));
    index.addAll(saved.filter(({ id }) => !indexedSaved.has(id)));
    indexedSaved = next;
  }

  return {
    search(query, saved, isOpen) {
      holdSaved(saved);
      const terms = [...new Set(termsOf(query))].slice(0, MOST_QUERY_TERMS);
      const isOrdinary = (term: string): boolean => terms.includes(term) && senseOf(term) === term;
      const hits = index.search(withSenses(terms).join(" "), {
        prefix: (term) => isOrdinary(term) && term.length >= 3,
        fuzzy: (term) => (isOrdinary(term) && term.length >= 5 ? 0.2 : false),
        boostTerm: (term) => (senseOf(term) === term ? 1 : SAME_WORD_WEIGHT),
      });
      const asksToDelete = terms.map(senseOf).includes("~delete");
      const wanted = query.trim().toLowerCase();
      const ranked = hits.flatMap(({ id, score, queryTerms }) => {
        const entry = entries.get(id) ?? indexedSaved.get(id);
        if (!entry || !isOpen(entry)) return [];
        const named = entry.names.some((name) => `.${name.toLowerCase()}`.endsWith(`.${wanted}`));
        // MiniSearch multiplies by the number of terms matched, which would count a word and its sense as two.
        const credit = new Set(queryTerms.map(senseOf)).size;
        const weight = entry.tool.effect === "delete" && !asksToDelete ? UNASKED_DELETE_WEIGHT : 1;
        return [{ entry, named, score: (score / queryTerms.length) * credit * weight }];
      });
      ranked.sort((a, b) => Number(b.named) - Number(a.named) || b.score - a.score);
      const least = (ranked[0]?.score ?? 0) * LEAST_SHARE_OF_BEST;
      return ranked.filter(({ score, named }) => named || score >= least).map(({ entry }) => entry);
    },
  };
}
