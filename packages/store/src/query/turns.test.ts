import { localCaller } from "@spangate/core";
import { expect, test } from "vitest";
import { openTestStore } from "../testing/index.ts";

test("a short statement is checked between two long ones, also after one that is refused", async () => {
  await using store = await openTestStore("sqlite");
  const order = [];
  const check = (name, sql) => store.check({ sql, caller: localCaller }).finally(() => order.push(name));
  const list = "1, ".repeat(3000);
  const refused = check("refused", `SELECT nope IN (${list} 2)`);
  const long = check("long", `SELECT 1 IN (${list} 3)`);
  await expect(refused).rejects.toThrow("There is no column nope");
  await Promise.all([check("short", "SELECT 1"), long]);
  expect(order).toEqual(["refused", "short", "long"]);
});

test("a statement past the limit waits for no turn, and one whose caller has left is not checked", async () => {
  await using store = await openTestStore("sqlite");
  const ends = [];
  const check = (ones, signal) =>
    store.check({ sql: `SELECT 1 IN (${"1, ".repeat(ones)} 2)`, caller: localCaller, signal }).then(
      () => ends.push("checked"),
      (error) => ends.push(error.name === "AbortError" ? "dropped" : error.code),
    );
  await Promise.all([check(3000, AbortSignal.abort()), check(3001), check(100_000)]);
  expect(ends.toSorted()).toEqual(["checked", "dropped", "limit"]);
  expect(ends.at(-1)).toBe("checked");
});
