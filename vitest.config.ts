import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "node24" },
  test: {
    include: ["{packages/*,sandbox-runtime,benchmarks}/src/**/*.test.{ts,tsx}", "test/**/*.test.ts"],
    globalSetup: ["packages/store/src/testing/global-setup.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
});
