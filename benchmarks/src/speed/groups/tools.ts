import assert from "node:assert/strict";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { startServer } from "../../harness/server.ts";
import { type Group, paced } from "../bench.ts";
import { counted } from "../findings.ts";
import { type Contender, race, timed } from "../race.ts";
import { embeddingModel } from "../rag-corpus.ts";
import { cachedStore, scratchCopy } from "../stores.ts";
import { openProduct, type SurfaceName, surfaceNames } from "../surfaces.ts";
import { createFixture, type Fixture } from "../tools/fixture.ts";
import { type Sample, samples, slowPrompt } from "../tools/samples.ts";

const EMPTY_JSON = "[]".length;

/** The product's own list, so that a new tool is noticed. `resumeCall` is part of direct mode, and no program has it. */
export async function toolNames(home: string): Promise<string[]> {
  await using server = await startServer(home, ["--mode", "direct"]);
  return (await server.client.listTools()).tools.map(({ name }) => name).filter((name) => name !== "resumeCall");
}

export function sampleCall(fixture: Fixture, surface: SurfaceName, tool: string, sample: Sample): Contender {
  return async () => {
    const code = `return JSON.stringify(await ${tool}(${JSON.stringify(await sample(fixture))})).length;`;
    return timed(
      () => fixture.product.via[surface](code),
      (length) => assert(Number(length) > EMPTY_JSON, `${tool} gave nothing through ${surface}.`),
    )();
  };
}

export async function openFixture(
  home: string,
  db: string,
  scale: number,
  stack: AsyncDisposableStack,
): Promise<Fixture> {
  const provider = await startModelServer(({ prompt }) => (prompt === slowPrompt ? { fault: "hang" } : "Lima"));
  const config = { providers: { local: localProvider(stack.use(provider), { embeddingModel }) } };
  return createFixture(stack.use(await openProduct(home, db, config)), scale);
}

export const tools: Group = async (bench) => {
  await using stack = new AsyncDisposableStack();
  const spans = Math.min(...bench.spans);
  async function atScale(scale: number): Promise<Fixture> {
    const home = await mkdtemp(join(bench.home, "scale-"));
    const { db } = await scratchCopy(await cachedStore(bench.cache, bench.seed, spans * scale), home);
    return openFixture(home, db, scale, stack);
  }
  const fixtures = { usual: await atScale(1), tenfold: await atScale(10) };
  const names = await toolNames(bench.home);
  const withCli = bench.effort >= 1;
  const surfaces = surfaceNames.filter((surface) => withCli || surface !== "CLI");
  const rows: { cells: (string | number)[]; growth: number }[] = [];
  for (const [tool, sample] of Object.entries(samples)) {
    const cells: (string | number)[] = [tool];
    let growth = 0;
    for (const surface of surfaces) {
      const call = (fixture: Fixture): Contender => sampleCall(fixture, surface, tool, sample);
      const [usual, tenfold] = [call(fixtures.usual), call(fixtures.tenfold)];
      // A command starts afresh each time, so there is nothing to warm, and it is too slow to repeat for every tool.
      const times =
        surface === "CLI"
          ? { usual: await usual(), tenfold: await tenfold() }
          : await race({ usual, tenfold }, paced(bench, 9, 300));
      cells.push(times.usual, times.tenfold);
      if (surface === "HTTP") growth = times.tenfold / times.usual;
    }
    rows.push({ cells: [...cells, growth], growth });
  }
  const unsampled = names.filter((name) => !(name in samples));
  return {
    notes: [
      unsampled.length > 0
        ? `Not timed, for want of a sample call in benchmarks/src/speed/tools/samples.ts: ${unsampled.join(", ")}.`
        : `All ${names.length} tools have a sample call.`,
      ...(withCli ? [] : ["Only `--full` times every tool through the CLI."]),
    ],
    details: [
      {
        title: `Every tool at its usual size (${counted(spans)} spans) and ten times that, in ms, worst growth first`,
        header: ["Tool", ...surfaces.flatMap((name) => [name, `${name} ×10`]), "Growth over HTTP, times"],
        rows: rows.sort((a, b) => b.growth - a.growth).map(({ cells }) => cells),
      },
    ],
  };
};
