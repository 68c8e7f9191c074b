import { setTimeout as sleep } from "node:timers/promises";

export type Runtime = "spangate" | "utcp" | "monty";

export interface Workload {
  readonly work: string;
  /** The same job, as each runtime's documentation would have it written. */
  readonly code: Readonly<Record<Runtime, string>>;
  readonly value: number;
  /** Programs run one straight after another in each turn. */
  readonly repeats?: number;
  readonly targets: { readonly utcp?: number; readonly monty?: number };
}

const rows = Array.from({ length: 5000 }, (_, id) => ({
  id,
  name: `span ${id}`,
  kind: id % 3 === 0 ? "LLM" : "TOOL",
  latency_ms: id % 997,
}));

/** Every runtime calls these very functions, and is handed plain objects. */
export const hostTools = {
  echo: async ({ n }: { n: number }): Promise<number> => n,
  rows: async (): Promise<typeof rows> => rows,
  wait: ({ n }: { n: number }): Promise<number> => sleep(20, n),
};

const inJavaScript = (write: (call: (tool: string) => string) => string): Record<"spangate" | "utcp", string> => ({
  spangate: write((tool) => `await ${tool}`),
  utcp: write((tool) => `host.${tool}`),
});

const STEPS = 1_000_000;
const one = { ...inJavaScript(() => "return 1;"), monty: "1" };
const waits = (tool: string): string =>
  `const all = await Promise.all(Array.from({ length: 16 }, (_, n) => ${tool}({ n }))); return all.reduce((a, b) => a + b);`;

export const workloads: readonly Workload[] = [
  { work: "`return 1`", code: one, value: 1, targets: { utcp: 5 } },
  { work: "`return 1`, 50 times with no pause", code: one, value: 1, repeats: 50, targets: {} },
  {
    work: "50 calls",
    code: {
      ...inJavaScript((call) => `let sum = 0; for (let n = 0; n < 50; n++) sum += ${call("echo")}({ n }); return sum;`),
      monty: "total = 0\nfor n in range(50):\n    total += echo(n=n)\ntotal",
    },
    value: 1225,
    targets: { utcp: 2 },
  },
  {
    work: "5,000 rows",
    code: {
      ...inJavaScript((call) => `return (${call("rows")}({})).reduce((sum, row) => sum + row.latency_ms, 0);`),
      monty: "sum(row['latency_ms'] for row in rows())",
    },
    value: rows.reduce((sum, row) => sum + row.latency_ms, 0),
    targets: { utcp: 2, monty: 4 },
  },
  {
    work: "16 overlapping 20 ms calls",
    // Monty's JavaScript binding awaits each host call before it resumes the program, so it has no form that overlaps.
    code: {
      spangate: waits("wait"),
      utcp: `return (async () => { ${waits("host.wait")} })();`,
      monty: "sum([wait(n=n) for n in range(16)])",
    },
    value: 120,
    targets: { utcp: 8 },
  },
  {
    work: "A CPU loop",
    code: {
      ...inJavaScript(() => `let sum = 0; for (let i = 0; i < ${STEPS}; i++) sum += (i * 7) % 10; return sum;`),
      monty: `def work():\n    total = 0\n    for i in range(${STEPS}):\n        total += (i * 7) % 10\n    return total\nwork()`,
    },
    value: STEPS * 4.5,
    targets: { monty: 4 },
  },
];
