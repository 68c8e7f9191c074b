import { setImmediate } from "node:timers/promises";
import { seededRandom } from "@spangate/traces";
import { expect, test } from "vitest";
import { startTraffic } from "./traffic.ts";

/** The promises that are broken by a server which gives this answer to everything, and stores nothing. */
async function brokenBy(code, mix) {
  const answer = () => setImmediate({ code, text: "" });
  const client = { run: answer, api: answer, otlp: answer, value: async () => ({ rows: [] }) };
  const broken = [];
  using traffic = startTraffic(client, seededRandom(1), mix);
  await traffic.settle({ promise: (name, holds) => holds || broken.push(name) });
  return broken;
}

test("the soak notices spans and writes that were acknowledged and not kept", async () => {
  expect(await brokenBy("ok", { exporters: 1, writers: 1 })).toEqual([
    "No acknowledged span is lost",
    "No acknowledged write is lost",
  ]);
});

test.each([
  ["ok", 1],
  ["internal", 1],
  ["unanswered", 1],
  ["unavailable", 0],
])("a good program that gets %s and no value breaks %i promises", async (code, broken) => {
  expect(await brokenBy(code, { agents: 1 })).toHaveLength(broken);
});
