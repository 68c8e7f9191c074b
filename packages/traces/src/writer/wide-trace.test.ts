import { localCaller } from "@spangate/core";
import { sql } from "@spangate/store";
import { openTestStore } from "@spangate/store/testing";
import { expect, test } from "vitest";
import { createSpanWriter } from "../index.ts";
import { testSpan } from "../testing/index.ts";

// A count of rows returned cannot show a statement that reads a whole trace to return one row. Its plan does.
test("on SQLite, a write finds stored spans by key even when nearly all of them share one parent", async () => {
  await using store = await openTestStore("sqlite");
  const children = (from, length) =>
    Array.from({ length }, (_, at) => testSpan(from + at, { parent: 1, tokens: [2, 1] }));
  await createSpanWriter(store).write(children(2, 3000), { caller: localCaller });
  await sql`analyze`.execute(store.db);

  const statements = [];
  const noting = store.db.withPlugin({
    transformQuery({ node, queryId }) {
      statements.push(store.db.getExecutor().compileQuery(node, queryId));
      return node;
    },
    transformResult: async ({ result }) => result,
  });
  const writer = createSpanWriter({ ...store, writable: () => noting });
  for (const spans of [children(4000, 5), [testSpan(1)], children(5000, 5)])
    await writer.write(spans, { caller: localCaller });

  const steps = [];
  for (const statement of statements.filter(({ sql }) => !sql.startsWith("insert"))) {
    const { rows } = await store.db.executeQuery({ ...statement, sql: `explain query plan ${statement.sql}` });
    steps.push(...rows.map((row) => row.detail).filter((step) => /^(SCAN|SEARCH) (s|spans)\b/.test(step)));
  }
  expect(steps.join()).toContain("(parent_id=?");
  expect(steps.filter((step) => !/\((rowid|span_id|parent_id)=\?/.test(step))).toEqual([]);
});
