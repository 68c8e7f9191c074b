import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser } from "playwright-core";
import { describe } from "vitest";

function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
}

/** A suite that needs a browser. With none on PATH it is skipped and says why, except in CI, where it fails. */
export function describeInBrowser(title: string, suite: () => void): void {
  if (findChromium() || process.env.CI) describe(title, suite);
  else describe.skip(`${title} (needs Chromium on PATH)`, suite);
}

/** Headless Chromium, with its own traffic to the internet turned off. */
export async function launchBrowser(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error("No Chromium is on PATH. Install the chromium package.");
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}
