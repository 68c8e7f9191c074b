import { type Mode, modeTitles } from "../modes.ts";
import type { Run } from "../run.ts";
import { driverLabel, type Figures, type Line, ratioOf, summarise, times, whole } from "./summary.ts";

/** From Okabe and Ito's palette, which people with colour blindness can tell apart. */
const colours: Record<Mode, string> = { retrieval: "#e69f00", sql: "#56b4e9", code: "#005a8f" };

const WIDTH = 920;
const MARGIN = 24;
const BARS_AT = 270;
const LONGEST_BAR = 460;
const BAR = 12;

const escaped = (text: string): string => text.replace(/[<&"]/g, (character) => `&#${character.charCodeAt(0)};`);

const label = (x: number, y: number, text: string, attributes = ""): string =>
  `<text x="${x}" y="${y}" ${attributes}>${escaped(text)}</text>`;

const bar = (x: number, y: number, width: number, mode: Mode): string =>
  `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR - 1}" fill="${colours[mode]}"/>`;

/** Tokens of each question in each mode, as bars on one linear scale. */
export function chartOf(run: Run): string {
  const { modes } = run;
  const sections = summarise(run);
  const most = Math.max(
    1,
    ...sections.flatMap(({ lines }) =>
      lines.flatMap(({ byMode }) => Object.values(byMode).map(({ tokens }) => tokens)),
    ),
  );
  const title = `Tokens to answer one question (${driverLabel(run)})`;
  const marks = [
    label(MARGIN, 34, title, 'font-size="18" font-weight="bold"'),
    label(
      MARGIN,
      55,
      `Input and output over all turns. ${run.data}.${run.stopped ? " The run stopped early." : ""}`,
      'fill="#555"',
    ),
    ...modes.flatMap((mode, at) => [
      bar(MARGIN + at * 145, 70, BAR, mode),
      label(MARGIN + at * 145 + 18, 80, `${modeTitles[mode]} mode`),
    ]),
  ];
  let y = 90;
  const draw = (line: Line, weight: string): void => {
    const middle = y + (modes.length * BAR) / 2 + 4;
    marks.push(
      label(BARS_AT - 10, middle, line.title, `text-anchor="end" font-weight="${weight}"`),
      label(WIDTH - MARGIN, middle, times(ratioOf(line, "tokens")), `text-anchor="end" font-weight="${weight}"`),
    );
    for (const mode of modes) {
      const { tokens, right, attempts } = line.byMode[mode] as Figures;
      const width = (tokens / most) * LONGEST_BAR;
      const wrong = right < attempts ? ` (${attempts - right} of ${attempts} wrong)` : "";
      marks.push(
        bar(BARS_AT, y, width, mode),
        label(Math.round(BARS_AT + width + 5), y + 9, whole(tokens) + wrong, 'font-size="11" fill="#555"'),
      );
      y += BAR;
    }
    y += 10;
  };
  for (const { title, lines, average } of sections) {
    y += 24;
    marks.push(
      label(MARGIN, y, title, 'font-weight="bold"'),
      `<path d="M${MARGIN} ${y + 7}H${WIDTH - MARGIN}" stroke="#ccc"/>`,
    );
    if (ratioOf(average, "tokens"))
      marks.push(label(WIDTH - MARGIN, y, "Retrieval / code", 'text-anchor="end" fill="#555"'));
    y += 18;
    for (const line of lines) draw(line, "normal");
    draw(average, "bold");
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 10}" viewBox="0 0 ${WIDTH} ${y + 10}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1a1a1a">`,
    `<title>${escaped(title)}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...marks,
    "</svg>\n",
  ].join("\n");
}
