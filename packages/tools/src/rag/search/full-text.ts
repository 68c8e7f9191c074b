import { type Dialect, type RawBuilder, type Store, sql } from "@spangate/store";
import { keywordsOf } from "../words.ts";

interface Keyword {
  readonly word: string;
  /** The chunks that hold it, counted up to one past `MOST_CANDIDATES`. */
  readonly chunks: number;
}

/** The chunks that are scored: those with any of the one list, or all of the other. Every keyword adds to a score. */
interface Candidates {
  readonly anyOf: readonly Keyword[];
  readonly allOf: readonly Keyword[];
}

export interface Searched {
  readonly id: string;
  readonly chunk_count: number;
}

interface TextIndex {
  holding(word: string): RawBuilder<unknown>;
  ranked(candidates: Candidates): RawBuilder<unknown>;
}

const MOST_CANDIDATES = 4000;
const READ_AT_EACH_END = 4000;
const MOST_QUESTION_WORDS = 80;
const MOST_KEYWORDS = 24;

const textIndexes: Record<Dialect, (store: Store, searched: Searched) => TextIndex> = {
  sqlite(_, { id }) {
    const inStore = (words: string): string => `store: "${id.replaceAll("-", "")}" AND words: (${words})`;
    const joined = (keywords: readonly Keyword[], operator: string): string =>
      keywords.map(({ word }) => `"${word}"`).join(operator);
    const matching = (words: string): RawBuilder<unknown> =>
      sql`select rowid as id from rag_terms where rag_terms match ${inStore(words)}`;
    return {
      holding: (word) => matching(`"${word}"`),
      ranked({ anyOf, allOf }) {
        const scored = matching(joined([...anyOf, ...allOf], " OR "));
        const narrow = [joined(anyOf, " OR "), joined(allOf, " AND ")].filter(Boolean).join(" OR ");
        // The plus keeps FTS5 from running the outer match once for each candidate.
        const filter = allOf.length > 0 ? sql`and +rowid in (${matching(narrow)})` : sql``;
        return sql`${scored} ${filter} order by bm25(rag_terms, 0, 1), rowid`;
      },
    };
  },
  postgres({ stateBackend }, { id, chunk_count }) {
    const termOf = (word: string): RawBuilder<unknown> => sql`plainto_tsquery('english', ${word})`;
    const joined = (keywords: readonly Keyword[], operator: RawBuilder<unknown>): RawBuilder<unknown>[] =>
      keywords.length > 0
        ? [
            sql`(${sql.join(
              keywords.map(({ word }) => termOf(word)),
              operator,
            )})`,
          ]
        : [];
    const matching = (query: RawBuilder<unknown>): RawBuilder<unknown> =>
      sql`select id from ${sql.raw(stateBackend.table("rag_chunks"))} where store_id = ${id} and terms @@ (${query})`;
    return {
      holding: (word) => matching(termOf(word)),
      ranked({ anyOf, allOf }) {
        // ts_rank knows nothing of how rare a word is, so each gets BM25's weight for that.
        const scores = [...anyOf, ...allOf].map(({ word, chunks }) => {
          const rarity = Math.log(1 + (Math.max(chunk_count - chunks, 0) + 0.5) / (chunks + 0.5));
          return sql`${rarity}::float8 * ts_rank(terms, ${termOf(word)}, 1)`;
        });
        const query = sql.join([...joined(anyOf, sql` || `), ...joined(allOf, sql` && `)], sql` || `);
        return sql`${matching(query)} order by ${sql.join(scores, sql` + `)} desc, id`;
      },
    };
  },
};

/** The question's keywords that the store holds, rarest first. A long prompt says what it wants at one of its ends. */
async function findKeywords(store: Store, index: TextIndex, question: string): Promise<Keyword[]> {
  const isLong = question.length > 2 * READ_AT_EACH_END;
  const words = keywordsOf(
    isLong ? `${question.slice(0, READ_AT_EACH_END)} ${question.slice(-READ_AT_EACH_END)}` : question,
  );
  words.splice(MOST_QUESTION_WORDS / 2, Math.max(0, words.length - MOST_QUESTION_WORDS));
  if (words.length === 0) return [];
  const counts = words.map(
    (word) =>
      sql`select cast(${word} as text) as word, count(*) as chunks from (${index.holding(word)} limit ${sql.lit(MOST_CANDIDATES + 1)}) held`,
  );
  const { rows } = await sql<Keyword>`${sql.join(counts, sql` union all `)}`.execute(store.state);
  return rows
    .filter(({ chunks }) => chunks > 0)
    .sort((a, b) => a.chunks - b.chunks)
    .slice(0, MOST_KEYWORDS);
}

/** Scoring every chunk that has one common word would take time in proportion to the store. */
function candidatesOf(keywords: readonly Keyword[], { chunk_count }: Searched): Candidates {
  let total = 0;
  const anyOf = keywords.filter(({ chunks }) => {
    total += chunks;
    return Math.min(total, chunk_count) <= MOST_CANDIDATES;
  });
  return { anyOf, allOf: keywords.slice(anyOf.length) };
}

/** The ids of the chunks whose words fit the question best. */
export async function rankByWords(store: Store, searched: Searched, question: string, most: number): Promise<number[]> {
  const index = textIndexes[store.stateBackend.dialect](store, searched);
  const keywords = await findKeywords(store, index, question);
  if (keywords.length === 0) return [];
  const rank = async (candidates: Candidates): Promise<number[]> => {
    const { rows } = await sql<{ id: number }>`${index.ranked(candidates)} limit ${sql.lit(most)}`.execute(store.state);
    return rows.map(({ id }) => id);
  };
  const candidates = candidatesOf(keywords, searched);
  const ids = await rank(candidates);
  return ids.length < most && candidates.allOf.length > 1 ? rank({ anyOf: keywords, allOf: [] }) : ids;
}
