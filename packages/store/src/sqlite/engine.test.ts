import { expect, onTestFinished, test, vi } from "vitest";
import { ask, openTestStore } from "../testing/index.ts";

test("the last query worker ends after a minute unused, and the next statement starts another", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  await using store = await openTestStore("sqlite");
  await ask(store, "SELECT 1");
  vi.advanceTimersByTime(55_000);
  expect(store.stats().workers).toBe(1);
  vi.advanceTimersByTime(15_000);
  expect(store.stats().workers).toBe(0);
  expect((await ask(store, "SELECT 2 AS n")).rows).toEqual([{ n: 2 }]);
});
