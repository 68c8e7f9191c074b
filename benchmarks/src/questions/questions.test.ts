import { localCaller } from "@spangate/core";
import type { Store } from "@spangate/store";
import { ask, backends, openTestPhoenix, openTestStore } from "@spangate/store/testing";
import { createSpanWriter, generateTraces } from "@spangate/traces";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { answerKey, generatedSubject, grade, questions, readGenerated } from "./index.ts";

const subject = generatedSubject("it's ours");
const traces = [...generateTraces({ seed: 7, spans: 900, project: subject.project })];
const key = answerKey(subject);
for (const trace of traces) key.add(readGenerated(trace));
const answers = key.answers();

test.each(questions)("$id has an answer that is not empty or zero on generated spans", ({ id }) => {
  expect(answers[id].length).toBeGreaterThan(0);
  expect(Object.values(answers[id][0])).not.toContain(null);
  expect(answers[id]).not.toContainEqual({ n: 0 });
});

describe.each(backends)("beside another project on %s", (backend) => {
  let ours: Store;
  let phoenix: Store;
  beforeAll(async () => {
    ours = await openTestStore(backend);
    const writer = createSpanWriter(ours);
    const all = [...traces, ...generateTraces({ seed: 8, spans: 200, project: "other" })];
    await writer.write(
      all.flatMap((trace) => trace.spans),
      { caller: localCaller },
    );
    await writer.annotate(
      all.flatMap((trace) => trace.annotations),
      { caller: localCaller },
    );
    phoenix = await openTestPhoenix(ours);
  });
  afterAll(() => Promise.all([ours.close(), phoenix.close()]));

  test.each(questions)("both statements of $id give the exact answer", async (question) => {
    const joined = question.phoenixSql(subject, ours.dialect);
    for (const [store, sql] of [
      [ours, question.sql(subject)],
      [ours, joined],
      [phoenix, joined],
    ] as const) {
      expect(grade(question, answers[question.id], (await ask(store, sql)).rows), sql).toBeUndefined();
    }
  });
});
