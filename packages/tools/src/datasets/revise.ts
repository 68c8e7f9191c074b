import { defineTool, ToolError } from "@spangate/core";
import { z } from "zod";
import type { ToolContext } from "../context.ts";
import { type Db, inBatches } from "../records/db.ts";
import { type Identifier, identifier, rowidOrNone } from "../records/identify.ts";
import { type Content, canonicalJson, fingerprintOf, newExample } from "./example.ts";
import { type DatasetVersion, findDatasetVersion } from "./find.ts";
import { revisionsAt } from "./read.ts";
import { joinSplits, leaveSplits } from "./splits.ts";
import { addVersion, changeDataset, changeInput, showChange, shownChange } from "./versions.ts";

/** Pairs each request with the example that it names, which must be in the version and be named once. */
async function withExamples<Request extends { id: Identifier }>(
  db: Db,
  version: DatasetVersion,
  requests: readonly Request[],
  field: string,
): Promise<{ request: Request; exampleId: number; content: Content }[]> {
  const rowids = requests.map(({ id }) => rowidOrNone("DatasetExample", id));
  const rows = await inBatches(rowids, (batch) =>
    revisionsAt(db, version).select(["e.id", "r.input", "r.output", "r.metadata"]).where("e.id", "in", batch).execute(),
  );
  const contents = new Map(rows.map(({ id, ...content }) => [id, content]));
  const seen = new Set<number>();
  return requests.map((request, index) => {
    const exampleId = rowids[index] as number;
    const content = contents.get(exampleId);
    if (!content) {
      throw new ToolError(
        "not_found",
        `${field}[${index}]: the dataset's latest version has no example "${request.id}".`,
        "Take ids from getDatasetExamples.",
      );
    }
    if (seen.has(exampleId)) throw new ToolError("invalid_input", `${field}[${index}] repeats "${request.id}".`);
    seen.add(exampleId);
    return { request, exampleId, content };
  });
}

const updateDatasetExamples = defineTool({
  name: "updateDatasetExamples",
  summary: "Replace examples' input, output, metadata or splits, as a new version. What is left out stays.",
  effect: "write",
  input: changeInput.extend({
    examples: z
      .array(newExample.partial().extend({ id: identifier, updated_at: z.string().optional().describe("Ignored") }))
      .min(1),
  }),
  output: shownChange.extend({ updated: z.int().describe("Examples whose content changed") }),
  run: async (input, { store }: ToolContext) =>
    changeDataset(store.writable(), input, async (db, dataset) => {
      const latest = await findDatasetVersion(db, dataset);
      const found = await withExamples(db, latest, input.examples, "examples");
      const revisions = found.flatMap(({ request, exampleId, content }) => {
        const { input = content.input, output = content.output, metadata = content.metadata } = request;
        const next = { input, output, metadata };
        if (canonicalJson(next) === canonicalJson(content)) return [];
        return [{ ...next, exampleId, kind: "PATCH" as const, fingerprint: fingerprintOf(dataset.id, next) }];
      });
      const members = found.flatMap(({ request: { splits }, exampleId }) =>
        splits ? [{ id: exampleId, splits }] : [],
      );
      await leaveSplits(
        db,
        members.map(({ id }) => id),
      );
      await joinSplits(db, members);
      const versionId =
        revisions.length > 0 ? await addVersion(db, dataset, revisions, input.version_description) : latest.id;
      return { ...showChange(dataset, versionId), updated: revisions.length };
    }),
});

const removeDatasetExamples = defineTool({
  name: "removeDatasetExamples",
  summary: "Remove examples from a dataset, as a new version. Earlier versions and experiments keep them.",
  effect: "write",
  input: changeInput.extend({ example_ids: z.array(identifier).min(1) }),
  output: shownChange.extend({ removed: z.int() }),
  run: async (input, { store }: ToolContext) =>
    changeDataset(store.writable(), input, async (db, dataset) => {
      const requests = input.example_ids.map((id) => ({ id }));
      const found = await withExamples(db, await findDatasetVersion(db, dataset), requests, "example_ids");
      const empty = { input: {}, output: {}, metadata: {}, kind: "DELETE" as const, fingerprint: "" };
      const revisions = found.map(({ exampleId }) => ({ ...empty, exampleId }));
      const versionId = await addVersion(db, dataset, revisions, input.version_description);
      return { ...showChange(dataset, versionId), removed: revisions.length };
    }),
});

export const reviseTools = [updateDatasetExamples, removeDatasetExamples];
