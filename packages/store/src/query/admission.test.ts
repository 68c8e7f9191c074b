import { defaultLimits } from "@spangate/core";
import { expect, test, vi } from "vitest";
import { Admission } from "./admission.ts";

const finished = () => ({ result: Promise.resolve("done"), stop() {} });

function unending() {
  const { promise, reject } = Promise.withResolvers<string>();
  return { result: promise, stop: reject };
}

test("one caller cannot take every turn", async () => {
  const admission = new Admission(defaultLimits);
  const controllers = Array.from({ length: 40 }, () => new AbortController());
  const greedy = Promise.allSettled(
    controllers.map(({ signal }) => admission.run(unending, { callerId: "a", signal })),
  );

  expect(await admission.run(finished, { callerId: "b" })).toBe("done");
  expect(admission.stats()).toMatchObject({ running: 18, queued: 22 });

  for (const controller of controllers) controller.abort();
  await greedy;
  expect(admission.stats()).toMatchObject({ running: 0, queued: 0, failedTotal: 40 });
});

test("a statement that was cancelled already never starts", async () => {
  const start = vi.fn(finished);
  const run = new Admission(defaultLimits).run(start, { signal: AbortSignal.abort() });
  await expect(run).rejects.toMatchObject({ code: "cancelled" });
  expect(start).not.toHaveBeenCalled();
});
