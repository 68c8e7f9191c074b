import type { CallRecord, ProgramError, RunOutcome } from "@spangate/sandbox";
import { preview } from "./preview.ts";

export interface Image {
  readonly type: "image";
  readonly data: string;
  readonly mimeType: string;
}

/** What the model sees of a run. */
export interface Presentation {
  readonly text: string;
  readonly images: readonly Image[];
  readonly isError: boolean;
}

export interface Presenter {
  readonly budgetBytes: number;
  /** Keeps JSON text for `loadResult`, and gives its handle. */
  keep(json: string): Promise<string>;
}

const size = (text: string): number => Buffer.byteLength(text);

/** The value or the error first, since clients cut the end or the middle; then notices; then logs. */
export async function present(outcome: RunOutcome, presenter: Presenter): Promise<Presentation> {
  const notices = cutText(outcome.notices.map((notice) => `\n\nNote: ${notice}`).join(""), presenter.budgetBytes / 8);
  const logs = outcome.logs.length > 0 ? `\n\nLogs:\n${outcome.logs.join("\n")}` : "";
  const room = presenter.budgetBytes - size(notices);
  const roomForHead = room - Math.min(size(logs), Math.floor(room / 3));

  const { json, images } = takeImages(outcome.ok ? outcome.json : undefined);
  let head: string;
  if (!outcome.ok) head = errorText(outcome.error, outcome.calls, roomForHead);
  else if (json === undefined) head = "(no value)";
  else head = valueText(json);
  if (json !== undefined && size(head) > roomForHead) head = await largeValueText(json, roomForHead, presenter);

  const roomForLogs = room - size(head);
  const shownLogs = size(logs) <= roomForLogs ? logs : await largeLogsText(outcome.logs, roomForLogs, presenter);
  return { text: head + notices + shownLogs, images, isError: !outcome.ok };
}

/** Compact JSON, or a string as it is. */
export function valueText(json: string): string {
  return json.startsWith('"') && json !== '""' ? JSON.parse(json) : json;
}

export function errorText(
  error: ProgramError,
  calls: readonly CallRecord[],
  budgetBytes = Number.POSITIVE_INFINITY,
): string {
  const writes = cutText(writesText(calls), budgetBytes / 3);
  const place =
    error.line === undefined ? "" : `\nLine ${error.line}${error.source ? `: ${cutText(error.source, 300)}` : ""}`;
  const hint = error.hint ? cutText(`\n${error.hint}`, budgetBytes / 3) : "";
  const rest = place + hint + writes;
  return cutText(`Error (${error.code}): ${error.message}`, budgetBytes - size(rest)) + rest;
}

/** The calls that could change something, which a caller must know of before running a failed program again. */
export function writesOf(calls: readonly CallRecord[]): Pick<CallRecord, "tool" | "input" | "outcome">[] {
  return calls
    .filter(({ effect }) => effect !== undefined && effect !== "read")
    .map(({ tool, input, outcome }) => ({ tool, input, outcome }));
}

const outcomeLabels: Record<CallRecord["outcome"], string> = {
  unknown: "unknown (may have happened)",
  done: "done",
  failed: "failed",
  not_started: "not started",
};

function writesText(calls: readonly CallRecord[]): string {
  const byOutcome = Object.groupBy(writesOf(calls), ({ outcome }) => outcome);
  const groups = Object.entries(outcomeLabels).flatMap(([outcome, label]) => {
    const writes = byOutcome[outcome as CallRecord["outcome"]];
    return writes ? [{ label, writes }] : [];
  });
  if (groups.length === 0) return "";
  const counts = groups.map(({ label, writes }) => `${writes.length} ${label}`).join(", ");
  const lists = groups.map(
    ({ label, writes }) =>
      `\n- ${label}: ${writes.map(({ tool, input }) => `${tool}(${cutText(input, 120)})`).join(", ")}`,
  );
  return `\n\nWrites: ${counts}. The table program_calls has each one.${lists.join("")}`;
}

async function largeValueText(json: string, budgetBytes: number, { keep }: Presenter): Promise<string> {
  const handle = await keep(json);
  const hint = `Too large to show, and "…" marks each cut. In a program, await loadResult({handle: '${handle}'}) gives the whole value.`;
  const start = `${JSON.stringify({ truncated: true, handle, bytes: size(json), hint }).slice(0, -1)},"preview":`;
  return `${start}${preview(JSON.parse(json), budgetBytes - size(start) - 1)}}`;
}

async function largeLogsText(logs: readonly string[], budgetBytes: number, { keep }: Presenter): Promise<string> {
  const handle = await keep(JSON.stringify(logs));
  return cutText(
    `\n\nLogs (${logs.length} entries, cut here; loadResult({handle: '${handle}'}) has them):\n${logs.join("\n")}`,
    budgetBytes,
  );
}

function cutText(text: string, budgetBytes: number): string {
  if (size(text) <= budgetBytes) return text;
  const mark = `… (${text.length} characters in all)`;
  const { read } = new TextEncoder().encodeInto(
    text,
    new Uint8Array(Math.max(0, Math.floor(budgetBytes) - size(mark))),
  );
  return text.slice(0, read) + mark;
}

const MOST_IMAGES = 10;

function isImage(value: unknown): value is Image {
  const { type, data, mimeType } = (value ?? {}) as Partial<Record<keyof Image, unknown>>;
  return (
    type === "image" &&
    typeof mimeType === "string" &&
    mimeType.startsWith("image/") &&
    typeof data === "string" &&
    data.length % 4 === 0 &&
    /^[A-Za-z0-9+/]+={0,2}$/.test(data)
  );
}

/** Moves images out of a value, so that the model sees pictures and not base64. */
export function takeImages(json: string | undefined): { json: string | undefined; images: Image[] } {
  const images: Image[] = [];
  if (!json?.includes('"type":"image"')) return { json, images };
  const rest = JSON.stringify(JSON.parse(json), (_key, value: unknown) => {
    if (!isImage(value) || images.length === MOST_IMAGES) return value;
    images.push({ type: "image", data: value.data, mimeType: value.mimeType });
    return { ...value, data: `(attached as image ${images.length})` };
  });
  return { json: rest, images };
}
