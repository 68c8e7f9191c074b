import { expect, test } from "vitest";
import { sql } from "../index.ts";
import { backends, openTestStore } from "../testing/index.ts";

test.runIf(backends.includes("postgres"))("a full disk under PostgreSQL is an outage, not a fault", async () => {
  await using store = await openTestStore("postgres");
  const fill = sql`do $$ begin raise disk_full using message = 'No space left on device'; end $$`;
  await expect(fill.execute(store.db)).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("No space left"),
  });
});
