export interface ProgressBar extends Disposable {
  show(progress: { readonly bytes: number; readonly spans: number }): void;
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
  const show: ProgressBar["show"] = ({ bytes, spans }) => {
    if (!out.isTTY || (drawnAt !== undefined && performance.now() - drawnAt < redrawMs)) return;
    drawnAt = performance.now();
    const share = Math.min(1, bytes / totalBytes);
    const bar = Number.isNaN(share)
      ? ""
      : `[${"#".repeat(share * width).padEnd(width, "-")}] ${Math.floor(share * 100)}%  `;
    const line = `${bar}${(bytes / 2 ** 20).toFixed(1)} MB  ${spans} spans`;
    out.write(`\r${line.slice(0, (out.columns || 80) - 1)}\x1b[K`);
  };
  return { show, clear, [Symbol.dispose]: clear };
}
