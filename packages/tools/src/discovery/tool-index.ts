import { isSchema, type Schema, type Tool } from "@spangate/core";
import MiniSearch from "minisearch";
import { type Entry, isSaved, toolEntry } from "./entries.ts";
import { synonymsOf, termsOf } from "./words.ts";

export interface ToolIndex {
  /** The tools and these saved programs that match, best first. */
  search(query: string, saved: readonly Entry[], isOpen: (entry: Entry) => boolean): Entry[];
}

const MOST_FIELD_CHARS = 1000;
const MOST_QUERY_TERMS = 24;
const SYNONYM_WEIGHT = 0.4;
/** A query that only names a thing seldom wants it deleted. */
const UNASKED_DELETE_WEIGHT = 0.5;
/** A match this far below the best shares only a common word with the query. */
const LEAST_SHARE_OF_BEST = 0.1;

function parameterText(schema: unknown, depth: number): string {
  const properties = isSchema(schema) && isSchema(schema.properties) && depth > 0 ? schema.properties : {};
  return Object.entries(properties)
    .slice(0, 50)
    .map(([name, property]) => {
      const { description }: Schema = isSchema(property) ? property : {};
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
    tokenize: termsOf,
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
      const expanded = [...terms, ...synonymsOf(terms)];
      const hits = index.search(expanded.join(" "), {
        prefix: (term) => terms.includes(term) && term.length >= 3,
        fuzzy: (term) => (terms.includes(term) && term.length >= 5 ? 0.2 : false),
        boostTerm: (term) => (terms.includes(term) ? 1 : SYNONYM_WEIGHT),
      });
      const asksToDelete = termsOf("delete").some((term) => expanded.includes(term));
      const wanted = query.trim().toLowerCase();
      const ranked = hits.flatMap(({ id, score, queryTerms }) => {
        const entry = entries.get(id) ?? indexedSaved.get(id);
        if (!entry || !isOpen(entry)) return [];
        const named = entry.names.some((name) => `.${name.toLowerCase()}`.endsWith(`.${wanted}`));
        // MiniSearch multiplies by the number of terms matched, which would count each synonym as a word of the query.
        const words = queryTerms.filter((term) => terms.includes(term)).length;
        const credit = words + (queryTerms.length > words ? SYNONYM_WEIGHT : 0);
        const weight = entry.tool.effect === "delete" && !asksToDelete ? UNASKED_DELETE_WEIGHT : 1;
        return [{ entry, named, score: (score / queryTerms.length) * credit * weight }];
      });
      ranked.sort((a, b) => Number(b.named) - Number(a.named) || b.score - a.score);
      const least = (ranked[0]?.score ?? 0) * LEAST_SHARE_OF_BEST;
      return ranked.filter(({ score, named }) => named || score >= least).map(({ entry }) => entry);
    },
  };
}
