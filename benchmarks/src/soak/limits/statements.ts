import { endless } from "@spangate/store/testing";
import type { Answer, Client } from "../client.ts";
import { sql } from "../programs.ts";
import { firstFault, names, succeeds, type Trial, times } from "./trial.ts";

const numbers = (count: number): string =>
  `WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < ${count})`;
const kilobyte = `'${"x".repeat(1000)}'`;
const nested = (depth: number): string => `SELECT ${"abs(".repeat(depth)}1${")".repeat(depth)}`;
const execute = (client: Client, statement: string): Promise<Answer> =>
  client.api("tools/executeSql", { sql: statement });

/** As many parts as fit in `bytes`. */
function fill(bytes: number, start: string, part: (at: number) => string, separator: string, end = ""): string {
  let text = start + part(0);
  for (let at = 1; text.length + part(at).length + separator.length + end.length <= bytes; at++)
    text += separator + part(at);
  return text + end;
}

const longStatements: Record<string, (bytes: number) => string> = {
  "a list": (bytes) => fill(bytes, "SELECT count(*) FROM spans WHERE id IN (", () => "1", ",", ")"),
  branches: (bytes) => fill(bytes, "SELECT CASE ", (at) => `WHEN latency_ms < ${at} THEN name`, " ", " END FROM spans"),
  calls: (bytes) => fill(bytes, "SELECT 1 FROM spans WHERE name IN (", (at) => `substr(model, ${at})`, ", ", ")"),
};

export const statementTrials: readonly Trial[] = [
  ...Object.entries(longStatements).map(
    ([variant, statement]): Trial => ({
      limit: "statementBytes",
      variant,
      below: (client, limit) => succeeds(execute(client, statement(limit))),
      above: (client, limit) => names("statementBytes", execute(client, statement(limit * 20))),
    }),
  ),
  {
    limit: "statementBytes",
    variant: "48 at once",
    below: (client, limit) =>
      succeeds(
        client.run(
          `await Promise.all(Array.from({ length: 48 }, (_, n) => executeSql("SELECT " + n + " IN (" + "1,".repeat(${limit / 2 - 20}) + "1)")))`,
          120_000,
        ),
      ),
    above: (client, limit) =>
      firstFault(times(48, () => names("statementBytes", execute(client, " 1".repeat(limit * 5))))),
  },
  {
    limit: "statementDepth",
    below: (client, limit) => succeeds(execute(client, nested(limit * 0.95))),
    above: (client, limit) => names("statementDepth", execute(client, nested(limit * 100))),
  },
  {
    limit: "statementTimeoutMs",
    lowered: 3000,
    below: (client) => succeeds(client.run(sql(`${numbers(1_000_000)} SELECT count(*) FROM r`))),
    above: (client) => names("statementTimeoutMs", client.run(sql(endless))),
  },
  {
    limit: "statementRows",
    below: (client, limit) => succeeds(client.run(sql(`${numbers(limit)} SELECT n FROM r`)), String(limit)),
    above: (client, limit) => names("statementRows", client.run(sql(`${numbers(limit * 1000)} SELECT n FROM r`))),
  },
  {
    limit: "statementResultBytes",
    below: (client, limit) =>
      succeeds(client.run(sql(`${numbers(Math.floor(limit / 1015))} SELECT ${kilobyte} AS x FROM r`))),
    above: (client, limit) =>
      names(
        "statementResultBytes",
        client.run(sql(`${numbers(limit / 1024)} SELECT '${"x".repeat(100_000)}' AS x FROM r`)),
      ),
  },
];

const concatenated = (megabytes: number): string =>
  `${numbers(Math.round(megabytes * 1000))} SELECT length(group_concat(${kilobyte})) FROM r`;

/** PostgreSQL bounds its own memory, by `work_mem`. */
export const sqliteMemoryTrial: Trial = {
  limit: "statementMemoryMb",
  // SQLite holds several copies of the text as it grows.
  below: (client, limit) => succeeds(client.run(sql(concatenated(limit * 0.2)))),
  above: (client, limit) => names("statementMemoryMb", client.run(sql(concatenated(limit * 100)))),
};
