import { modeTitles } from "../modes.ts";
import type { Run } from "../run.ts";
import { scriptedPrices } from "../scripted/driver.ts";
import {
  driverLabel,
  type Figures,
  isScripted,
  type Line,
  ratioOf,
  type Section,
  summarise,
  times,
  whole,
} from "./summary.ts";

type Column = readonly [heading: string, cell: (line: Line) => string];

const usd = (value: number): string => value.toFixed(4);
const turns = ({ turns }: Figures): string => String(Number(turns.toFixed(1)));
const right = ({ right, attempts }: Figures): string => `${right}/${attempts}`;

function table(rows: readonly (readonly string[])[], textColumns: number): string {
  const rule = rows[0]?.map((_, at) => (at < textColumns ? "---" : "---:")) ?? [];
  return rows
    .toSpliced(1, 0, rule)
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

function comparison({ modes }: Run, { lines, average }: Section): string {
  const each = (what: string, show: (figures: Figures) => string): Column[] =>
    modes.map((mode) => [`${modeTitles[mode]} ${what}`, ({ byMode }) => show(byMode[mode] as Figures)]);
  const ratio = (heading: string, measure: keyof Figures): Column[] =>
    ratioOf(average, measure) === undefined ? [] : [[heading, (line) => times(ratioOf(line, measure))]];
  const columns: Column[] = [
    ["Question", ({ title }) => title],
    ...each("tokens", ({ tokens }) => whole(tokens)),
    ...ratio("Retrieval / code, tokens", "tokens"),
    ...each("$", (figures) => usd(figures.usd)),
    ...ratio("Retrieval / code, $", "usd"),
    ...each("turns", turns),
  ];
  return table(
    [columns.map(([heading]) => heading), ...[...lines, average].map((line) => columns.map(([, cell]) => cell(line)))],
    1,
  );
}

function detail({ modes }: Run, lines: readonly Line[]): string {
  const rows = lines.flatMap(({ title, byMode }) =>
    modes.map((mode) => {
      const figures = byMode[mode] as Figures;
      const { inputTokens, outputTokens, cachedUsd, seconds } = figures;
      return [
        title,
        modeTitles[mode],
        right(figures),
        turns(figures),
        whole(inputTokens),
        whole(outputTokens),
        usd(figures.usd),
        usd(cachedUsd),
        seconds.toFixed(3),
      ];
    }),
  );
  return table(
    [["Question", "Mode", "Right", "Turns", "Tokens in", "Tokens out", "$", "$ with caching", "Seconds"], ...rows],
    2,
  );
}

function preface(run: Run): string[] {
  const { input, output, cacheRead, cacheWrite } = scriptedPrices;
  const definitions = run.modes.map((mode) => `${modeTitles[mode]} ${whole(run.definitionTokens[mode] ?? 0)}`);
  return [
    `# Code mode against retrieval mode (${driverLabel(run)})`,
    `${run.data}. Figures are means for one question. Tokens of tool definitions, sent with every turn: ${definitions.join(", ")}.`,
    ...(isScripted(run)
      ? [
          "These figures are scripted, not a model's: a script made the calls, and o200k_base counted the tokens. Seconds are the tools' alone. " +
            `A million tokens are priced at $${input} in, $${output} out, $${cacheRead} read from a cache and $${cacheWrite} written to it.`,
        ]
      : []),
    ...(run.notAsked.length > 0
      ? [`Not asked, since this data has no answer to them: ${run.notAsked.join(", ")}.`]
      : []),
    ...(run.stopped ? [`**The run stopped early.** ${run.stopped}`] : []),
  ];
}

/** `brief` leaves out each question's own detail. */
export function markdownOf(run: Run, length: "brief" | "full"): string {
  const sections = summarise(run).flatMap((section) => [
    `## ${section.title} (${driverLabel(run)})`,
    comparison(run, section),
    detail(run, [...(length === "full" ? section.lines : []), section.average]),
  ]);
  const faults = run.attempts.flatMap(({ question, mode, fault = "", correct }) =>
    correct ? [] : [`- ${question}, ${mode}: \`${fault.replace(/[`\p{Cc}]+/gu, " ")}\``],
  );
  return `${[...preface(run), ...sections, ...(faults.length > 0 ? ["## Wrong answers", faults.join("\n")] : [])].join("\n\n")}\n`;
}
