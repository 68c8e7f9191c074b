// A process of its own, since the peers load native code, need a Node flag and write to standard output.
import assert from "node:assert/strict";
import { paced } from "../bench.ts";
import type { Comparison } from "../findings.ts";
import { type Contender, race, timed } from "../race.ts";
import { peerVersions } from "./install.ts";
import { openRuntimes } from "./runtimes.ts";
import { type Runtime, workloads } from "./workloads.ts";

const [entry = "", effort] = process.argv.slice(2);
const packages = { utcp: "@utcp/code-mode", monty: "@pydantic/monty" } as const;

await using stack = new AsyncDisposableStack();
const runtimes = await openRuntimes(entry, stack);
const comparisons: Record<keyof typeof packages, Comparison[]> = { utcp: [], monty: [] };
for (const { work, code, value, repeats = 1, targets } of workloads) {
  const on = (runtime: Runtime): Contender =>
    timed(
      async () => {
        for (let run = 1; run < repeats; run++) await runtimes[runtime](code[runtime]);
        return runtimes[runtime](code[runtime]);
      },
      (given) => assert.deepEqual(given, value, `${work} on ${runtime} gave ${JSON.stringify(given)}`),
    );
  const pace = paced({ effort: Number(effort) }, 200, 5000, 5);
  const times = await race({ spangate: on("spangate"), utcp: on("utcp"), monty: on("monty") }, pace);
  for (const peer of ["utcp", "monty"] as const) {
    const beside = `${packages[peer]} ${peerVersions[packages[peer]]}`;
    const figures = { ours: times.spangate, theirs: times[peer], atLeast: targets[peer] };
    comparisons[peer].push({ work, beside, ...figures, unit: "ms", measure: "gain" });
  }
}
process.send?.([...comparisons.utcp, ...comparisons.monty], () => process.disconnect?.());
