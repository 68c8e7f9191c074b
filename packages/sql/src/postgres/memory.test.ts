import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

test("PostgreSQL's parser takes little more memory once it is hot", () => {
  const program = `
    import { loadPostgres } from ${JSON.stringify(new URL("./dialect.ts", import.meta.url))};
    const { read } = await loadPostgres();
    const before = process.resourceUsage().maxRSS;
    for (let n = 0; n < 2000; n++) read("WITH r(n) AS (SELECT 1 UNION ALL SELECT 2) SELECT n + " + n + " FROM r", 200);
    setTimeout(() => console.log((process.resourceUsage().maxRSS - before) / 1024), 1000);`;
  expect(Number(execFileSync(process.execPath, ["--input-type=module", "-e", program]))).toBeLessThan(100);
});
