// A program like any that `saveProgram` takes: it runs in the sandbox, imports nothing, and its last expression is its value.
declare const input: { project: string; start_time?: string; end_time?: string };
declare function getProject(input: { project_identifier: string }): Promise<{ name: string }>;
declare function executeSql<Row>(sql: string, params: string[]): Promise<{ rows: Row[] }>;

type Figure = number | null;
type Format = (value: number) => string;
type Point = { at: string } & Record<string, Figure | string>;

const { name: project } = await getProject({ project_identifier: input.project });
const conditions = Object.entries({
  "project = ?": project,
  "start_time >= ?": input.start_time,
  "start_time < ?": input.end_time,
}).filter((entry): entry is [string, string] => entry[1] !== undefined);
const SPANS = `FROM spans WHERE ${conditions.map(([condition]) => condition).join(" AND ")}`;
const ERRORS = "count(CASE WHEN status_code = 'ERROR' THEN 1 END)";
const errors: string[] = [];

async function ask<Row>(sql: string): Promise<Row[]> {
  return (
    await executeSql<Row>(
      sql,
      conditions.map(([, value]) => value),
    )
  ).rows;
}

/** A part that cannot be had, such as cost in an attached Phoenix database, leaves the rest of the report standing. */
function askFor<Row>(part: string, sql: string): Promise<Row[]> {
  return ask<Row>(sql).catch((error: Error) => {
    errors.push(`${part} is missing. ${error.message}`);
    return [];
  });
}

/** Markup that `html` made. Anything else that goes into a page is a stranger's text, and is escaped. */
class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

function escaped(value: unknown): string {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(escaped).join("");
  return String(value ?? "").replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const html = (raw: TemplateStringsArray, ...values: unknown[]): Markup =>
  new Markup(String.raw({ raw }, ...values.map(escaped)));

const digits = (value: number, options: Intl.NumberFormatOptions): string => value.toLocaleString("en-US", options);
const count: Format = (value) => digits(value, { maximumFractionDigits: 0 });
const short: Format = (value) => digits(value, { maximumSignificantDigits: 3 });
const percent: Format = (value) => `${short(value * 100)}%`;
const duration: Format = (ms) => (Math.abs(ms) < 999.5 ? `${short(ms)} ms` : `${short(ms / 1000)} s`);
const usd: Format = (value) =>
  `$${value > 0 && value < 0.1 ? short(value) : digits(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;
const minute = (iso: string): string => iso.slice(0, 16).replace("T", " ");

/** Rounded for the reader, with the exact value for a machine. */
function figure(value: Figure | undefined, format: Format, name?: string): Markup {
  if (value === null || value === undefined) return html`–`;
  return html`<data${name && html` id="${name}"`} value="${value}">${format(value)}</data>`;
}

function table(texts: string[], numbers: string[], rows: unknown[][], ifEmpty: string): Markup {
  if (rows.length === 0) return html`<p class="quiet">${ifEmpty}</p>`;
  const kind = (index: number): string => (index < texts.length ? "text" : "number");
  const head = [...texts, ...numbers].map((name, index) => html`<th class="${kind(index)}">${name}</th>`);
  const body = rows.map(
    (cells) => html`<tr>${cells.map((cell, index) => html`<td class="${kind(index)}">${cell}</td>`)}</tr>`,
  );
  return html`<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

const [totals] = await ask<{
  spans: number;
  traces: number;
  failed: number;
  first: string | null;
  last: string | null;
}>(
  `SELECT count(*) AS spans, count(DISTINCT trace_rowid) AS traces, ${ERRORS} AS failed,
     min(start_time) AS first, max(start_time) AS last ${SPANS}`,
);
const firstMs = Date.parse(totals?.first ?? "") || 0;
const lastMs = Date.parse(totals?.last ?? "") || 0;

const MOST_BUCKETS = 60;
const DAY_MINUTES = 1440;
const leastMinutes = (lastMs - firstMs) / 60_000 / MOST_BUCKETS;
const stepMinutes =
  [1, 5, 10, 30, 60, 180, 360, 720].find((minutes) => minutes >= leastMinutes) ??
  Math.ceil(leastMinutes / DAY_MINUTES) * DAY_MINUTES;
const stepMs = stepMinutes * 60_000;
const step = digits(stepMinutes / (stepMinutes >= DAY_MINUTES ? DAY_MINUTES : stepMinutes >= 60 ? 60 : 1), {
  style: "unit",
  unit: stepMinutes >= DAY_MINUTES ? "day" : stepMinutes >= 60 ? "hour" : "minute",
  unitDisplay: "long",
}).replace(/^1 /, "");
const BUCKET = `time_bucket('${stepMinutes} minutes', start_time) AS at`;
const PERCENTILES = "percentile(latency_ms, 50) AS p50, percentile(latency_ms, 95) AS p95";

type Percentiles = { p50: Figure; p95: Figure };
type Usage = { usd: Figure; tokens_in: Figure; tokens_out: Figure; unpriced: number };
const USAGE = `sum(cost_usd) AS usd, sum(input_tokens) AS tokens_in, sum(output_tokens) AS tokens_out,
  count(CASE WHEN cost_usd IS NULL AND coalesce(input_tokens, output_tokens) IS NOT NULL THEN 1 END) AS unpriced`;

const [traffic, [latency], latencies, [usage], failures, operations] = await Promise.all([
  ask<Point>(`SELECT ${BUCKET}, count(*) AS spans, ${ERRORS} AS failed ${SPANS} GROUP BY 1 ORDER BY 1`),
  askFor<Percentiles>("Latency", `SELECT ${PERCENTILES} ${SPANS} AND parent_id IS NULL`),
  askFor<Point>(
    "The latency chart",
    `SELECT ${BUCKET}, ${PERCENTILES} ${SPANS} AND parent_id IS NULL GROUP BY 1 ORDER BY 1`,
  ),
  askFor<Usage>("Cost", `SELECT ${USAGE} ${SPANS}`),
  askFor<{ name: string; message: string; times: number; last: string }>(
    "The list of errors",
    `SELECT name, substr(status_message, 1, 200) AS message, count(*) AS times, max(start_time) AS last
     ${SPANS} AND status_code = 'ERROR' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10`,
  ),
  askFor<Percentiles & { name: string; span_kind: string; calls: number; failed: number }>(
    "The list of operations",
    `SELECT name, span_kind, count(*) AS calls, ${ERRORS} AS failed, ${PERCENTILES}
     ${SPANS} GROUP BY 1, 2 ORDER BY 6 DESC, 1, 2 LIMIT 10`,
  ),
]);
const [costs, models] = usage
  ? await Promise.all([
      askFor<Point>("The cost chart", `SELECT ${BUCKET}, sum(cost_usd) AS usd ${SPANS} GROUP BY 1 ORDER BY 1`),
      askFor<Usage & { model: string | null; calls: number; p95: Figure }>(
        "The list of models",
        `SELECT model, count(*) AS calls, percentile(latency_ms, 95) AS p95, ${USAGE}
         ${SPANS} AND (span_kind = 'LLM' OR coalesce(cost_usd, input_tokens, output_tokens) IS NOT NULL)
         GROUP BY 1 ORDER BY usd DESC NULLS LAST, calls DESC, 1 NULLS LAST LIMIT 10`,
      ),
    ])
  : [[], []];

const plot = { width: 480, height: 200, left: 58, right: 8, top: 10, bottom: 24 };
const originMs = Date.parse(traffic[0]?.at ?? "");
const slotOf = (at: string): number => Math.round((Date.parse(at) - originMs) / stepMs);
const slots = slotOf(traffic.at(-1)?.at ?? "") + 1;
const slotWidth = (plot.width - plot.left - plot.right) / slots;
const xOf = (slot: number): number => Number((plot.left + (slot + 0.5) * slotWidth).toFixed(1));

/** Round values from 0 to just past the largest. */
function ticksTo(largest: number, leastStep: number): number[] {
  const rough = Math.max(largest / 4, leastStep) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const size = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
  return Array.from({ length: Math.max(1, Math.ceil(largest / size)) + 1 }, (_, index) => index * size);
}

function timeLabels(): Markup[] {
  const every = Math.ceil(slots / (lastMs - firstMs < DAY_MINUTES * 60_000 ? 6 : 4));
  return Array.from({ length: Math.ceil(slots / every) }, (_, index) => {
    const at = minute(new Date(originMs + index * every * stepMs).toISOString());
    const label =
      stepMinutes >= DAY_MINUTES ? at.slice(0, 10) : at.slice(lastMs - firstMs < DAY_MINUTES * 60_000 ? 11 : 5);
    return html`<text x="${xOf(index * every)}" y="${plot.height - 6}" text-anchor="middle">${label}</text>`;
  });
}

/** One series is drawn as bars, and several as lines, which break where nothing was measured. */
function chart(title: string, points: Point[], series: Record<string, string>, format: Format): Markup {
  const lines = Object.entries(series).map(([key, tone]) => ({
    key,
    tone,
    marks: points.filter((point) => point[key] !== null).map((point) => ({ at: point.at, value: Number(point[key]) })),
  }));
  const values = lines.flatMap(({ marks }) => marks.map(({ value }) => value));
  if (values.length === 0)
    return html`<figure><figcaption>${title}</figcaption><p class="quiet">Nothing to show.</p></figure>`;
  const ticks = ticksTo(Math.max(...values), format === count ? 1 : 0);
  const floor = plot.height - plot.bottom;
  const yOf = (value: number): number =>
    Number((floor - (Math.max(value, 0) / (ticks.at(-1) ?? 1)) * (floor - plot.top)).toFixed(1));
  const grid = ticks.map(
    (tick) =>
      html`<path class="grid" d="M${plot.left} ${yOf(tick)}H${plot.width - plot.right}"/><text x="${plot.left - 8}" y="${yOf(tick) + 4}" text-anchor="end">${format(tick)}</text>`,
  );
  const barWidth = Math.min(slotWidth * 0.75, 32);
  const drawn = lines.map(({ key, tone, marks }) => {
    const shapes = marks.map(({ at, value }, index) => {
      const [x, y, before] = [xOf(slotOf(at)), yOf(value), marks[index - 1]];
      const tip = html`<title>${minute(at)}, ${key}: ${format(value)}</title>`;
      if (lines.length === 1) {
        return html`<rect x="${(x - barWidth / 2).toFixed(1)}" y="${y}" width="${barWidth.toFixed(1)}" height="${(floor - y).toFixed(1)}" rx="1.5">${tip}</rect>`;
      }
      const joined = before && slotOf(before.at) === slotOf(at) - 1;
      return html`${joined ? html`<path d="M${xOf(slotOf(before.at))} ${yOf(before.value)}L${x} ${y}"/>` : ""}<circle cx="${x}" cy="${y}" r="2.2">${tip}</circle>`;
    });
    return html`<g class="marks ${tone}">${shapes}</g>`;
  });
  const legend =
    lines.length > 1 ? lines.map(({ key, tone }) => html`<span class="key"><i class="${tone}"></i>${key}</span>`) : "";
  return html`<figure><figcaption>${title}${legend}</figcaption><svg viewBox="0 0 ${plot.width} ${plot.height}" role="img" aria-label="${title}">${grid}${timeLabels()}${drawn}</svg></figure>`;
}

const tile = (label: string, value: Markup, detail: Markup): Markup =>
  html`<div class="tile"><span>${label}</span><strong>${value}</strong><small>${detail}</small></div>`;

function report({ spans, traces, failed, first, last }: NonNullable<typeof totals>): Markup {
  if (!first || !last) return html`<p class="quiet">It has no spans in this period.</p>`;
  const errorRows = failures.map((row) => [row.name, row.message || "–", figure(row.times, count), minute(row.last)]);
  const operationRows = operations.map(({ name, span_kind, calls, failed, p50, p95 }) => [
    name,
    span_kind,
    ...[calls, failed].map((value) => figure(value, count)),
    ...[p50, p95].map((value) => figure(value, duration)),
  ]);
  const modelRows = models.map((row) => [
    row.model ?? "Not named",
    ...[row.calls, row.tokens_in, row.tokens_out].map((value) => figure(value, count)),
    figure(row.p95, duration),
    figure(row.usd, usd),
  ]);
  const tokens = html`${figure(usage?.tokens_in, count, "input-tokens")} tokens in, ${figure(usage?.tokens_out, count, "output-tokens")} out`;
  return html`<p class="quiet">${minute(first)} to ${minute(last)} UTC</p>
<div class="tiles">
${tile("Traces", figure(traces, count, "traces"), html`${figure(spans, count, "spans")} spans`)}
${tile("Error rate", figure(failed / spans, percent, "error-rate"), html`${figure(failed, count, "errors")} spans failed`)}
${tile("Latency, p95", figure(latency?.p95, duration, "p95"), html`median ${figure(latency?.p50, duration, "p50")}`)}
${tile("Cost", figure(usage?.usd, usd, "cost"), tokens)}
</div>
${usage?.unpriced ? html`<p class="note">The cost leaves out ${figure(usage.unpriced, count, "unpriced")} calls whose model has no known price.</p>` : ""}
${errors.map((error) => html`<p class="note">${error}</p>`)}
<div class="charts">
${chart(`Spans per ${step}`, traffic, { spans: "blue" }, count)}
${chart(`Failed spans per ${step}`, traffic, { failed: "red" }, count)}
${chart("Latency of root spans", latencies, { p50: "blue", p95: "amber" }, duration)}
${chart(`Cost per ${step}`, costs, { usd: "green" }, usd)}
</div>
<h2>Most frequent errors</h2>
${table(["Operation", "Message"], ["Times", "Last seen"], errorRows, failed > 0 ? "Nothing to show." : "No span failed.")}
<h2>Slowest operations</h2>
${table(["Operation", "Kind"], ["Calls", "Failed", "p50", "p95"], operationRows, "Nothing to show.")}
<h2>Costliest models</h2>
${table(["Model"], ["Calls", "Tokens in", "Tokens out", "p95", "Cost"], modelRows, "Nothing to show.")}`;
}

const style = html`<style>
:root { color-scheme: light dark; --page: light-dark(#f7f7f5, #131416); --card: light-dark(#fff, #1c1e21);
  --ink: light-dark(#1b1d21, #e9eaec); --quiet: light-dark(#5f6570, #9ba1ab); --rule: light-dark(#e3e4e6, #2f3237) }
.blue { color: light-dark(#2f6fdb, #6ea3f7) } .red { color: light-dark(#d03b3b, #f07a74) }
.amber { color: light-dark(#c97a06, #efb04a) } .green { color: light-dark(#178a6a, #4cc5a0) }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif }
main { max-width: 1040px; margin: auto; padding: 40px 20px }
h1 { margin: 0; font-size: 30px; line-height: 1.25; overflow-wrap: anywhere } h2 { margin: 32px 0 10px; font-size: 17px }
.quiet, .tile span, .tile small, th, .key { color: var(--quiet) } p { margin: 4px 0 }
.tiles, .charts { display: grid; gap: 12px; margin: 12px 0 }
.tiles { margin-top: 24px; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)) }
.charts { grid-template-columns: repeat(auto-fit, minmax(min(100%, 400px), 1fr)) }
.tile, figure, .scroll, .note { background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
.tile, figure, .note { margin: 0; padding: 14px 16px } .note { margin: 12px 0 }
.tile > * { display: block } .tile strong { font-size: 28px; font-weight: 600 }
figcaption { margin-bottom: 6px; font-weight: 600 } .key { margin-left: 14px; font-size: 13px; font-weight: 400 }
.key i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 50%; background: currentColor }
svg { display: block; width: 100% } svg text { fill: var(--quiet); font-size: 11px } .grid { stroke: var(--rule) }
.marks { fill: currentColor } .marks path { stroke: currentColor; stroke-width: 1.8; stroke-linecap: round }
.scroll { overflow-x: auto } table { width: 100%; border-collapse: collapse; font-size: 14px }
th, td { padding: 8px 16px; text-align: left; vertical-align: top } th { font-weight: 500 } td { border-top: 1px solid var(--rule) }
.text { min-width: 10em; overflow-wrap: anywhere } .number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
footer { margin-top: 28px; font-size: 13px }
</style>`;

const title = `Project brief: ${project}`;
const page = html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>${style}</head>
<body><main><p class="quiet">Project brief</p><h1>${project}</h1>
${totals && report(totals)}
<footer class="quiet">Made by Spangate at ${minute(new Date().toISOString())} UTC. Each table shows up to ten rows.</footer>
</main></body></html>`;

({ content: page.text, artifact_type: "html", title: title.slice(0, 256).toWellFormed(), errors });
