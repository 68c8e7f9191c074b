import type { CallRecord, ProgramError, RunOutcome } from "@spangate/sandbox";
import { type Image, takeImages } from "./images.ts";
import { preview } from "./preview.ts";

/** What the model sees of a run. */
export interface Presentation {
  readonly text: string;
  readonly images: readonly Image[];
  readonly isError: boolean;
}

export interface Presenter {
  readonly budgetBytes: number;
  /** Keeps JSON text for `loadResult`, and gives its handle, or nothing if it cannot be stored now. */
  keep(json: string): Promise<string | undefined>;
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
  const rest = handle
    ? `In a program, await loadResult({handle: '${handle}'}) gives the whole value.`
    : "The run succeeded, but its value could not be stored for loadResult.";
  const hint = `Too large to show, and "…" marks each cut. ${rest}`;
  const start = `${JSON.stringify({ truncated: true, handle, bytes: size(json), hint }).slice(0, -1)},"preview":`;
  return `${start}${preview(json, budgetBytes - size(start) - 1)}}`;
}

async function largeLogsText(logs: readonly string[], budgetBytes: number, { keep }: Presenter): Promise<string> {
  const handle = await keep(JSON.stringify(logs));
  const rest = handle ? `; loadResult({handle: '${handle}'}) has them` : "";
  return cutText(`\n\nLogs (${logs.length} entries, cut here${rest}):\n${logs.join("\n")}`, budgetBytes);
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
