import { localCaller } from "@spangate/core";
import { backends } from "@spangate/store/testing";
import { createSpanWriter } from "@spangate/traces";
import { testSpan } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openTestTools } from "../testing/index.ts";
import { traceTools } from "./tools.ts";

const numbers = Array.from({ length: 900 }, (_, at) => at + 1);
const isMarked = (number) => number % 100 <= 1;
const isPriced = (number) => number % 200 === 0;

describe.each(backends)("pages of many spans on %s", (backend) => {
  let app;
  beforeAll(async () => {
    app = await openTestTools(backend, traceTools);
    // Three spans start at each instant, so that batches and pages end among ties.
    const spans = numbers.map((number) =>
      testSpan(number, {
        trace: number,
        at: Math.floor(number / 3),
        tokens: isPriced(number) ? [1000 - number, 1] : undefined,
        attributes: { "input.value": isMarked(number) ? "a Needle here" : "hay" },
      }),
    );
    await createSpanWriter(app.store).write(spans, { caller: localCaller });
  });
  afterAll(() => app[Symbol.asyncDispose]());

  async function readAll(tool, key, input) {
    const found = [];
    let cursor = null;
    do {
      const page = await app.call(tool, { ...input, cursor });
      found.push(...page[key].map(({ name }) => Number(name.split(" ")[1])));
      cursor = page.nextCursor;
    } while (cursor);
    return found;
  }

  test.each([3, 100])("a search in pages of %i gives every match once, in order", async (limit) => {
    const marked = numbers.filter(isMarked);
    expect(await readAll("getSpans", "spans", { search: "needle", order: "asc", limit })).toEqual(marked);
    expect(await readAll("listTraces", "traces", { has_span: { search: "needle" }, limit })).toEqual(
      marked.toReversed(),
    );
  });

  test("a search lets other work run, and stops when it is cancelled", async () => {
    const stop = new AbortController();
    const searching = app.call("getSpans", { search: "absent" }, { signal: stop.signal });
    setImmediate(() => stop.abort());
    await expect(searching).rejects.toThrow(/abort|cancel/i);
  });

  test.each([2, 3, 4])("spans with no cost follow the costliest, in pages of %i", async (limit) => {
    const unpriced = numbers.filter((number) => isMarked(number) && !isPriced(number)).reverse();
    const found = await readAll("getSpans", "spans", { sort: "cost_usd", search: "needle", limit });
    expect(found).toEqual([200, 400, 600, 800, ...unpriced]);
  });
});
