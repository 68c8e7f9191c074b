import { localCaller } from "@spangate/core";
import { backends, openTestStore, writePhoenixLayout } from "@spangate/store/testing";
import { createSpanWriter } from "@spangate/traces";
import { spanIdOf, testSpan, traceIdOf } from "@spangate/traces/testing";
import { expect, test } from "vitest";
import { keyHeaders, postJson, sessionHeaders, startTestServer, testHome, testUser } from "../testing/index.ts";
import { sampleInputs } from "../testing/sample-inputs.ts";

const CANARY = "canary";

/** Phoenix keeps one session for an id, so here a session of alpha also holds a trace of beta. */
async function writePhoenix(backend, { options }) {
  await using store = await openTestStore(backend);
  const writer = createSpanWriter(store);
  for (const [id, project, name] of [
    [1, "alpha", "plain"],
    [2, "beta", CANARY],
  ]) {
    const attributes = { "session.id": "shared", "input.value": name, "llm.model_name": name };
    await writer.write([testSpan(id, { trace: id, project, name, tokens: [1, 1], attributes })], {
      caller: localCaller,
    });
    const note = { traceId: traceIdOf(id), name, identifier: "", annotatorKind: "CODE", label: name, metadata: {} };
    await writer.annotate([note, { ...note, spanId: spanIdOf(id) }], { caller: localCaller });
  }
  await store.db.updateTable("traces").set({ project_session_rowid: 1 }).execute();
  await store.db.deleteFrom("project_sessions").where("id", "=", 2).execute();
  await writePhoenixLayout(store, options);
}

test.each(backends)("beside a Phoenix database on %s, a caller limited to A learns nothing of B", async (backend) => {
  await using home = await testHome(backend);
  await writePhoenix(backend, home);
  await using server = await startTestServer({ home, auth: true });
  const { app, url } = server;
  expect((await fetch(`${url}/projects`)).status).toBe(401);

  const texts = ["alpha", "beta", "shared", "1", "2", traceIdOf(2), spanIdOf(2)];
  const calls = [
    ...app.store.tablesFor(localCaller).map(({ name }) => ["executeSql", { sql: `SELECT * FROM ${name}` }]),
    ...app.catalog.builtIn
      .filter(({ effect, projectScoped }) => effect === "read" && projectScoped)
      .flatMap(({ name, inputSchema }) => sampleInputs(inputSchema, texts).map((input) => [name, input])),
  ];
  const paths = ["/projects", "/project?name=beta&period=all", `/trace?id=${traceIdOf(2)}`];
  async function revealing(projects) {
    const caller = await testUser(server, "viewer", projects);
    const headers = await sessionHeaders(server, caller);
    const found = new Set();
    for (const [name, input] of calls) {
      if (found.has(name)) continue;
      const result = await app.call(name, input, { caller }).catch((error) => error);
      if (JSON.stringify(result).includes(CANARY)) found.add(name);
    }
    for (const path of paths)
      if ((await (await fetch(url + path, { headers })).text()).includes(CANARY)) found.add(path);
    return [...found];
  }
  expect(await revealing(["alpha"])).toEqual([]);
  expect(await revealing(null)).toEqual(expect.arrayContaining(["executeSql", "getSession", "getSpans", paths[2]]));

  const code = 'return (await getSession("shared")).trace_count';
  expect((await postJson(`${url}/api/run`, { code }, await keyHeaders(server, "viewer", ["alpha"]))).value).toBe(1);
  expect(server.logged).toEqual([]);
});
