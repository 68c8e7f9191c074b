import { ToolError } from "@spangate/core";
import { backends, testDatabaseUrl } from "@spangate/store/testing";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { limitedCaller, openEngine } from "./testing/engine.ts";
import { mutated, pickWith, randomQuery } from "./testing/random-sql.ts";

const runs = Number(process.env.FUZZ_RUNS ?? 150);
const seed = Number(process.env.FUZZ_SEED ?? 1);
const timeout = 60_000 + runs * 200;

function fuzz(property) {
  const withRandom = (generate) => property((count) => generate(fc.nat) % count);
  return fc.assert(fc.asyncProperty(fc.gen(), withRandom), { seed, numRuns: runs, unbiased: true, endOnFailure: true });
}

const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
const isOrdered = (sql) => /ORDER BY [^()]*$/.test(sql);
const orNothing = (rows) => rows.catch(() => undefined);

describe.each(backends)("on %s", async (dialect) => {
  const engine = await openEngine(dialect, testDatabaseUrl);
  const withoutHidden = await openEngine(dialect, testDatabaseUrl);
  for (const rows of ["spans WHERE id = 6", "traces WHERE id = 3", "projects WHERE id = 2"]) {
    await withoutHidden.run(`DELETE FROM ${rows}`);
  }
  afterAll(() => Promise.all([engine.close(), withoutHidden.close()]));

  test.for([
    ["gives the original's rows", engine, undefined],
    ["gives a limited caller the rows of a database without the other projects", withoutHidden, limitedCaller],
  ])("a rebuilt statement %s", { timeout }, async ([, reference, caller]) => {
    let withRows = 0;
    await fuzz(async (random) => {
      const sql = randomQuery(random, dialect);
      const expected = await orNothing(reference.run(sql));
      if (!expected) return;
      const actual = await engine.rows(sql, [], caller).catch((error) => [[String(error)]]);
      expect(isOrdered(sql) ? actual : sorted(actual), sql).toEqual(isOrdered(sql) ? expected : sorted(expected));
      if (expected.length > 0) withRows++;
    });
    expect(withRows).toBeGreaterThan(runs / 4);
  });

  test("a damaged statement is refused with a reason, or shows nothing that is hidden", { timeout }, async () => {
    let accepted = 0;
    await fuzz(async (random) => {
      const original = randomQuery(random, dialect);
      for (let round = 0; round < 5; round++) {
        const sql = mutated(random, original);
        try {
          engine.check(sql, [], limitedCaller);
        } catch (error) {
          expect(error, `${sql}\n${error}`).toBeInstanceOf(ToolError);
          continue;
        }
        accepted++;
        const outcome = await engine.rows(sql, [], limitedCaller).catch(String);
        expect(JSON.stringify(outcome), sql).not.toMatch(/secret|hidden|question 6/i);
      }
    });
    expect(accepted).toBeGreaterThan(runs / 20);
  });

  const stored = (micros) =>
    `${new Date(Math.floor(micros / 1e6) * 1000).toISOString().slice(0, 19).replace("T", " ")}.${String(((micros % 1e6) + 1e6) % 1e6).padStart(6, "0")}`;
  const spelled = (micros, pick) => {
    const [minutes, zone] = pick([0, "Z"], [0, ""], [330, "+05:30"], [-480, "-08:00"]);
    return (
      stored(micros + minutes * 6e7)
        .replace(" ", pick("T", " "))
        .replace(/\.?0*$/, "") + zone
    );
  };

  test("times compare as instants, however they are spelled and wherever they stand", { timeout }, async () => {
    const starts = (await engine.run("SELECT start_time FROM spans")).map(
      ([text]) => Date.parse(`${text.slice(0, 19)}Z`) * 1000 + Number(text.slice(20)),
    );
    const comparisons = { "<": (a, b) => a < b, "=": (a, b) => a === b, ">=": (a, b) => a >= b };
    await fuzz(async (random) => {
      const pick = pickWith(random);
      const instant = pick(...starts) + pick(0, 0, 1, -1, 400, 1e6, -3.6e9);
      const op = pick(...Object.keys(comparisons));
      const column = pick(
        "start_time",
        "coalesce(start_time, end_time)",
        "(SELECT min(x.start_time) FROM spans x WHERE x.id = s.id)",
      );
      const value = pick("?", "(SELECT ?)", "? || ''", "CAST(? AS timestamp)", "CASE WHEN id > 0 THEN ? END");
      const sql = `SELECT count(*) FROM ${pick("spans", "(SELECT * FROM spans)")} s WHERE ${column} ${op} ${value}`;
      const written = spelled(instant, pick);
      const expected = starts.filter((start) => comparisons[op](start, instant)).length;
      expect(await engine.values(sql, [written]), `${sql} with ${written}`).toEqual([expected]);
    });
  });

  test("counts by bucket are the same whether an index or a sort finds them", { timeout }, async () => {
    const edges = ["16:00:00", "16:00:00.9996", "16:09:59.999999", "16:10:00", "23:47:31.5", "23:59:00"];
    await fuzz(async (random) => {
      const pick = pickWith(random);
      const edge = () => `'2025-07-02T${pick(...edges)}Z'`;
      const conditions = [
        pick([], "project = 'app'", "project = 'none'", "name = 'chat'"),
        pick([], `start_time ${pick(">", ">=")} ${edge()}`, `start_time BETWEEN ${edge()} AND ${edge()}`),
        pick([], [], `start_time ${pick("<", "<=", ">")} ${edge()}`),
      ].flat();
      const width = pick("5 minutes", "7 minutes", "10 minutes", "1 hour", "1 day", "1 week", "1 month");
      const more = pick("1", "sum(count(*)) OVER ()", "count(*) * 2", "max(id)");
      const rest = `${conditions.length > 0 ? "WHERE" : ""} ${conditions.join(" AND ")} GROUP BY ${pick("1", "b")}
        ${pick("", "HAVING count(*) > 1")} ORDER BY ${pick("b", "count(*) DESC, 1")} ${pick("", "LIMIT 2")}`;
      const over = (table) =>
        `SELECT time_bucket('${width}', start_time) AS b, count(*), ${more} FROM ${table} ${rest}`;
      expect(await engine.rows(over("spans")), over("spans")).toEqual(
        await engine.rows(over("(SELECT * FROM spans) s")),
      );
    });
  });

  test("a bucket starts at the last multiple of its width", { timeout }, async () => {
    await fuzz(async (random) => {
      const pick = pickWith(random);
      const [unit, unitSeconds] = pick(["seconds", 1], ["minutes", 60], ["hours", 3600], ["days", 86_400]);
      const count = pick(1, 2, 3, 5, 7, 10, 12, 15, 24, 30, 60, 1 + random(400));
      const width = count * unitSeconds;
      const seconds = random(2e9) * pick(1, 1, -1);
      const monday = width % 604_800 === 0 ? 345_600 : 0;
      const start = Math.floor((seconds - monday) / width) * width + monday;
      const params = [`${count} ${unit}`, spelled(seconds * 1e6 + pick(0, 999_999, random(1e6)), pick)];
      expect(await engine.values("SELECT time_bucket(?, ?)", params), String(params)).toEqual([stored(start * 1e6)]);
    });
  });
});
