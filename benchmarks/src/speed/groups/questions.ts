import assert from "node:assert/strict";
import { join } from "node:path";
import type { Store } from "@spangate/store";
import { ask, openAt, startPostgres, writePhoenixLayout } from "@spangate/store/testing";
import { type Answers, basicQuestions, grade, questions } from "../../questions/index.ts";
import { type Bench, type Group, paced } from "../bench.ts";
import { type Comparison, counted, type Detail } from "../findings.ts";
import { type Contender, race, timed } from "../race.ts";
import { cachedStore, fill, phoenixCopy, subject } from "../stores.ts";

type Way = "columns" | "joins" | "phoenix";
type Timing = Readonly<Record<Way, number>> & { readonly title: string };

const patient = { statementTimeoutMs: 300_000, statementMemoryMb: 8192 };
const inPhoenixLayout = { beside: "the same spans in Phoenix's layout", unit: "ms", measure: "gain" } as const;

/** Both layouts go through the same guard and the same engine, so only the layout and its plans differ. */
async function timeAll(bench: Bench, ours: Store, phoenix: Store, answers: Answers): Promise<Timing[]> {
  const timings: Timing[] = [];
  for (const question of questions) {
    const asking = (store: Store, sql: string): Contender =>
      timed(
        () => ask(store, sql),
        ({ rows }) => assert.equal(grade(question, answers[question.id], rows), undefined),
      );
    const joined = question.phoenixSql(subject, ours.dialect);
    const ways = {
      columns: asking(ours, question.sql(subject)),
      joins: asking(ours, joined),
      phoenix: asking(phoenix, joined),
    };
    timings.push({ title: question.title, ...(await race(ways, paced(bench, 15, 3000))) });
  }
  return timings;
}

function theEight(timings: readonly Timing[], way: Way, work: string, atLeast?: number): Comparison {
  const sum = (of: Way): number => timings.slice(0, basicQuestions.length).reduce((all, row) => all + row[of], 0);
  return { work, ours: sum(way), theirs: sum("phoenix"), ...inPhoenixLayout, atLeast };
}

function worst(timings: readonly Timing[], atLeast?: number): Comparison {
  const { title, joins, phoenix } = timings.reduce((a, b) => (a.phoenix / a.joins < b.phoenix / b.joins ? a : b));
  const work = `The worst of the sixteen with Phoenix's joins (${title})`;
  return { work, ours: joins, theirs: phoenix, ...inPhoenixLayout, atLeast };
}

const detailOf = (timings: readonly Timing[], where: string): Detail => ({
  title: `The sixteen questions ${where}, in ms`,
  header: ["Question", "Our columns", "Phoenix's joins", "Phoenix's layout"],
  rows: timings.map(({ title, columns, joins, phoenix }) => [title, columns, joins, phoenix]),
});

export const sqliteQuestions: Group = async (bench) => {
  const cached = await cachedStore(bench.cache, bench.seed, Math.max(...bench.spans));
  await using phoenix = await openAt({ db: await phoenixCopy(cached), stateDb: join(bench.home, "state.db") }, patient);
  await using ours = await openAt({ db: cached.db }, patient);
  const timings = await timeAll(bench, ours, phoenix, cached.answers);
  const where = `at ${counted(cached.spans)} spans on SQLite`;
  return {
    comparisons: [
      theEight(timings, "columns", `The eight questions ${where}, with our columns`, 20),
      theEight(timings, "joins", "The same, with Phoenix's joins", 4),
      worst(timings, 1),
    ],
    details: [detailOf(timings, where)],
  };
};

export const postgresQuestions: Group = async (bench) => {
  await using server = await startPostgres();
  await using ours = await openAt({ db: server.url }, patient);
  const answers = await fill(ours, bench.seed, bench.postgresSpans);
  const copy = { db: server.url, schema: "phoenix", stateDb: join(bench.home, "state.db") };
  await writePhoenixLayout(ours, copy);
  await using phoenix = await openAt(copy, patient);
  const timings = await timeAll(bench, ours, phoenix, answers);
  const where = `at ${counted(bench.postgresSpans)} spans on PostgreSQL`;
  return {
    comparisons: [
      theEight(timings, "columns", `The eight questions ${where}, with our columns`, 3),
      theEight(timings, "joins", "The same, with Phoenix's joins"),
      worst(timings),
    ],
    details: [detailOf(timings, where)],
  };
};
