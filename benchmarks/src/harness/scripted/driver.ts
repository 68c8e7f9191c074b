import { decimals } from "../../questions/grade.ts";
import type { Question, Row } from "../../questions/index.ts";
import type { Driver, Task } from "../loop.ts";
import type { Mode } from "../modes.ts";
import { lookupsOf } from "./lookups.ts";
import { callsText, createMeter } from "./meter.ts";
import { call, type Plan } from "./plan.ts";
import { retrievalPlans } from "./retrieval.ts";

/** USD for a million tokens: Claude Sonnet 4.5's list prices. */
export const scriptedPrices = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

/** Whether the description names every table, column and added function in a statement. The rest of SQL is in capitals, or standard. */
export function isDescribed(sql: string, description: string): boolean {
  const bare = sql.replace(/'[^']*'/g, "");
  const aliases = Array.from(bare.matchAll(/(?:\bAS|\)|(?:FROM|JOIN) \w+) ([a-z]\w*)/g), ([, alias]) => alias);
  const known = new Set([...(description.match(/\w+/g) ?? []), ...aliases, "count", "sum", "avg", "coalesce", "lag"]);
  return (bare.match(/\b[a-z]\w*/g) ?? []).every((word) => known.has(word));
}

const plans: Record<Mode, (task: Task) => Plan<Row[]>> = {
  retrieval: ({ question, subject }) => retrievalPlans[question.id](lookupsOf(subject.project), subject),
  *sql({ question, subject }) {
    yield* call("describeSqlSchema", {});
    return JSON.parse(yield* call("executeSql", { sql: question.sql(subject) })).rows;
  },
  *code({ question, subject, toolbox }) {
    const sql = question.sql(subject);
    if (!isDescribed(sql, toolbox.tools[0]?.description ?? ""))
      yield* call("run_program", { code: "return describeSqlSchema();" });
    return JSON.parse(yield* call("run_program", { code: `return (await executeSql(${JSON.stringify(sql)})).rows;` }));
  },
};

/** Written alike in every mode, so that none pays for its digits. */
function answerText({ columns }: Question, rows: readonly Row[]): string {
  return JSON.stringify(rows, (name, value) => {
    const kind = columns[name];
    if (kind === "time") return `${value.slice(0, 16)}Z`;
    const places = kind && decimals[kind];
    return places && value !== null ? Number(value.toFixed(places)) : value;
  });
}

/** Makes the calls that a careful agent would, with no model. Its figures are tokenizer counts of what would be sent. */
export const scriptedDriver: Driver = {
  name: "scripted",
  keptTokens: 0,
  cost: ({ input, output, cacheRead, cacheWrite }) =>
    ((input - cacheRead - cacheWrite) * scriptedPrices.input +
      cacheRead * scriptedPrices.cacheRead +
      cacheWrite * scriptedPrices.cacheWrite +
      output * scriptedPrices.output) /
    1e6,
  begin(task) {
    const plan = plans[task.toolbox.mode](task);
    const meter = createMeter(task);
    return async (history) => {
      const step = plan.next(history.at(-1)?.results ?? []);
      const [text, calls] = step.done ? [answerText(task.question, step.value), []] : ["", step.value];
      return { text, calls, usage: meter(history, text + callsText(calls), step.done === true), modelMs: 0 };
    };
  },
};
