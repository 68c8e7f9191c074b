import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";

/** Vitest's own report only counts skipped tests. A reason is the note of `skip()`, or "(needs …)" in a title. */
const skipReasons: Reporter = {
  onTestRunEnd(modules) {
    const reasons = modules
      .flatMap((module) => [...module.children.allTests("skipped")])
      .flatMap((test) => {
        const result = test.result();
        return (result.state === "skipped" && result.note) || (/\((needs [^)]*)\)/.exec(test.fullName)?.[1] ?? []);
      });
    for (const [reason, tests] of Map.groupBy(reasons, String)) console.warn(`${tests.length} not run: ${reason}`);
  },
};

export default defineConfig({
  oxc: { target: "node24" },
  test: {
    include: ["{packages/*,sandbox-runtime,benchmarks}/src/**/*.test.{ts,tsx}", "test/**/*.test.ts"],
    globalSetup: ["packages/store/src/testing/global-setup.ts"],
    reporters: [skipReasons, "default"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
});
