export interface ProgressBar extends Disposable {
  show(progress: { readonly bytes: number; readonly spans: number }): void;
  /** Shows a line in place of the bar. */
  say(line: string): void;
  /** Frees the line for a message. The next `show` draws the bar again. */
  clear(): void;
}

const width = 24;
const redrawMs = 100;

/** Draws on a terminal only. `totalBytes` is NaN when the size of the input is not known. */
export function progressBar(
  out: Pick<NodeJS.WriteStream, "isTTY" | "columns" | "write">,
  totalBytes: number,
): ProgressBar {
  let drawnAt: number | undefined;
  const clear = (): void => {
    if (drawnAt !== undefined) out.write("\r\x1b[K");
    drawnAt = undefined;
  };
  const say = (line: string): void => {
    if (!out.isTTY || (drawnAt !== undefined && performance.now() - drawnAt < redrawMs)) return;
    drawnAt = performance.now();
    out.write(`\r${line.slice(0, (out.columns || 80) - 1)}\x1b[K`);
  };
  const show: ProgressBar["show"] = ({ bytes, spans }) => {
    const share = Math.min(1, bytes / totalBytes);
    const bar = Number.isNaN(share)
      ? ""
      : `[${"#".repeat(share * width).padEnd(width, "-")}] ${Math.floor(share * 100)}%  `;
    say(`${bar}${(bytes / 2 ** 20).toFixed(1)} MB  ${spans} spans`);
  };
  return { show, say, clear, [Symbol.dispose]: clear };
}
