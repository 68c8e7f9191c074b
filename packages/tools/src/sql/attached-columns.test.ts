import { copyFileSync, existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { localCaller } from "@spangate/core";
import type { Store } from "@spangate/store";
import { ask, backends, openAt, openTestPhoenix, openTestStore, testLocation } from "@spangate/store/testing";
import { type Attributes, createSpanWriter } from "@spangate/traces";
import { testSpan } from "@spangate/traces/testing";
import { expect, test } from "vitest";

const columns = async (store: Store) =>
  (await ask(store, "SELECT name, model, provider, tool_name FROM spans ORDER BY name")).rows;

async function ingest(store: Store, spans: readonly { name: string; attributes: Attributes }[]) {
  const raw = spans.map((span, index) => ({ ...testSpan(index + 1), ...span }));
  await createSpanWriter(store).write(raw, { caller: localCaller });
}

const conventions: Attributes[] = [
  { "openinference.span.kind": "LLM", "llm.model_name": "a", "llm.system": "b" },
  { "openinference.span.kind": "EMBEDDING", "embedding.model_name": "c" },
  { "openinference.span.kind": "CHAIN", "tool.name": "not a call", model: "not a model" },
  { "span.type": "llm_request", model: "d" },
  { "span.type": "tool", tool_name: "e" },
  { "ai.operationId": "ai.generateText", "ai.model.id": "f", "ai.model.provider": "g" },
  { "ai.operationId": "ai.toolCall", "ai.toolCall.name": "h" },
  { "gen_ai.request.model": "i", "gen_ai.response.model": "j", "gen_ai.system": "k" },
  { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "l" },
  { "traceloop.span.kind": "tool", "traceloop.entity.name": "m" },
  { "traceloop.span.kind": "workflow", "traceloop.entity.name": "n" },
];

test.each(backends)("an attached database on %s names models and tools as ingest does", async (backend) => {
  await using store = await openTestStore(backend);
  await ingest(
    store,
    conventions.map((attributes, index) => ({ name: `span ${index}`, attributes })),
  );
  await store.db.updateTable("spans").set({ span_kind: "UNKNOWN" }).where("span_kind", "=", "TOOL").execute();
  await using attached = await openTestPhoenix(store);

  const expected = await columns(store);
  expect(expected.flatMap(({ tool_name }) => tool_name ?? [])).toEqual(["e", "h", "l", "m"]);
  expect(await columns(attached)).toEqual(expected);
});

const recorded = fileURLToPath(new URL("../../../../../shared/phoenix/phoenix.db", import.meta.url));

test("so does a database that Phoenix wrote", async ({ skip }) => {
  skip(!existsSync(recorded), "../shared/phoenix is absent");
  await using place = await testLocation("sqlite");
  copyFileSync(recorded, place.location.db);
  await using attached = await openAt(place.location);
  await using store = await openTestStore("sqlite");
  const { rows } = await ask(attached, "SELECT span_id AS name, attributes FROM spans");
  await ingest(store, rows as { name: string; attributes: Attributes }[]);

  const computed = await ask(attached, "SELECT span_id AS name, model, provider, tool_name FROM spans ORDER BY 1");
  expect(computed.rows).toEqual(await columns(store));
});
