import type { App } from "../app.ts";

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** Prometheus text. Each part reports its own numbers, and a name that ends in `Total` is a counter. */
export function metricsText(app: App): string {
  const parts = { ...app.stats(), process: { residentMemoryBytes: process.memoryUsage.rss() } };
  return Object.entries(parts)
    .flatMap(([part, numbers]) =>
      Object.entries(numbers)
        .filter(([, value]) => typeof value === "number")
        .map(([key, value]) => {
          const name = `spangate_${part}_${snakeCase(key)}`;
          return `# TYPE ${name} ${key.endsWith("Total") ? "counter" : "gauge"}\n${name} ${value}\n`;
        }),
    )
    .join("");
}
