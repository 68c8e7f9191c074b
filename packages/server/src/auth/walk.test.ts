import { tables } from "@spangate/store";
import { backends } from "@spangate/store/testing";
import { spanIdOf, testSpan, traceIdOf } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createRoutes } from "../http/routes.ts";
import { describeSite } from "../http/site.ts";
import { surfaces } from "../mcp/surfaces.ts";
import {
  bearer,
  connectClient,
  keyHeaders,
  postForm,
  postJson,
  sessionHeaders,
  startTestServer,
  testUser,
} from "../testing/index.ts";
import { sampleInputs } from "../testing/sample-inputs.ts";
import { callerOfKey, createKey } from "./keys.ts";

// Routes come from Hono, tools from the catalog and tables from the store, so a new one is covered unasked.
// Two servers hold the same project A, and only one also holds project B. A key for A must not be able to tell which
// of the two it is talking to, and that covers counts, hints and error messages as well as rows.

const CANARY = "canary";
const open = /^\/(healthz|readyz|login|logout|assets\/.*|oauth\/.*|\.well-known\/.*)$/;

async function newKey({ app }, role, projects) {
  const { key } = await createKey(app.store, { name: role, role, projects, expiresAt: null });
  return { headers: bearer(key), caller: await callerOfKey(app.store, key) };
}

/** Both projects use trace id 1 and the session id "shared". */
async function addProject(server, project, word, first) {
  const { caller } = await newKey(server, "ingest", [project]);
  const span = (id, trace, session, parent) => {
    const attributes = { "session.id": session, "input.value": word, [`${word}.key`]: word };
    return testSpan(id, { trace, parent, project, name: word, tokens: [id * 100, id], attributes });
  };
  const spans = [
    span(first, 1, "shared"),
    span(first + 1, first + 1, project),
    span(first + 2, first + 1, project, first + 1),
  ];
  expect((await server.app.writer.write(spans, { caller })).added).toBe(3);
  const note = { trace_id: traceIdOf(first + 1), name: word, label: word };
  await server.app.call("annotateTraces", { annotations: [note] });
  await server.app.call("annotateSpans", { annotations: [{ ...note, span_id: spanIdOf(first + 1) }] });
}

/** Adds project B and what a colleague made from it, and gives every id by which any of that can be named. */
async function addOtherWork(server) {
  await addProject(server, "beta", CANARY, 11);
  const { headers } = await newKey(server, "member", null);
  await using client = await connectClient("1.x", server.url, { headers });
  const run = async (code) => JSON.parse((await client.call("run_program", { code })).text);
  const { handle } = await run(`["${CANARY}".repeat(9000)]`);
  const made = await run(`
    await saveProgram({ name: "saved", description: "${CANARY}", code: "return '${CANARY}'" });
    await createDataset({ name: "${CANARY}" });
    await uploadArtifact({ content: "${CANARY}", title: "${CANARY}" });
    const { data } = await invokeAgent({ agent_id: "project-brief", inputs: { project: "beta" } });
    await getRunStatus({ run_id: data.runId, wait_ms: 25000 });
    const { rows } = await executeSql("SELECT id FROM artifacts UNION ALL SELECT min(id) FROM program_runs");
    const { rows: [span] } = await executeSql("SELECT id, trace_rowid FROM spans WHERE span_id = '${spanIdOf(12)}'");
    const project = await getProject({ project_identifier: "beta" });
    return [data.runId, ...rows.map((row) => row.id), project.id, span.id, span.trace_rowid, btoa("Span:" + span.id), btoa("Trace:" + span.trace_rowid)];`);
  const names = ["beta", "bet", "2", "shared", "saved", "project-brief"];
  return [...names, traceIdOf(1), traceIdOf(12), spanIdOf(11), spanIdOf(12), handle, ...made.map(String)];
}

/** Takes out what differs between any two servers: random ids, addresses and the time of day. */
const steady = (value) =>
  JSON.stringify(value)
    .replace(/[0-9a-f]{8}-[0-9a-f-]{27}|key_\w{16}|127\.0\.0\.1:\d+/g, "…")
    .replace(/(?!2026-01-1)\d{4}-\d\d-\d\d[T ][\d:.]+/g, "…");

describe.each(backends)("every route, tool and table on %s", (backend) => {
  let server;
  let worlds;
  let ids;
  let routes;

  beforeAll(async () => {
    const start = () => startTestServer({ backend, auth: true, config: { policy: { "*": "allow" } } });
    // An admin, so that only the limit to a project stands in the way.
    const prepare = async (world) => {
      await addProject(world, "alpha", "plain", 1);
      return { server: world, ...(await newKey(world, "admin", ["alpha"])) };
    };
    worlds = await Promise.all([start().then(prepare), start().then(prepare)]);
    server = worlds[0].server;
    ids = await addOtherWork(server);
    const all = createRoutes(
      server.app,
      surfaces.code(server.app),
      describeSite({ host: "127.0.0.1", auth: true }),
    ).routes;
    routes = all
      .filter(({ path }) => path !== "/*" && !open.test(path))
      .flatMap(({ method, path }) =>
        (method === "ALL" ? ["GET", "POST", "DELETE"] : [method]).map((verb) => ({ method: verb, path })),
      );
  });
  afterAll(() => Promise.all(worlds.map((world) => world.server[Symbol.asyncDispose]())));

  function visit({ url }, { method, path }, headers, id = "0") {
    const text = encodeURIComponent(id);
    const query = `id=${text}&name=${text}&span=${text}${id === traceIdOf(1) ? "&project=beta" : ""}`;
    return fetch(`${url}${path.replace(/:\w+(\{.*\})?|\*/g, text)}?${query}`, { method, headers, redirect: "manual" });
  }

  const attempt = ({ app }, caller, name, input) => app.call(name, input, { caller }).catch((error) => ({ error }));

  function validInputs(tool) {
    return sampleInputs(tool.inputSchema, ids).filter((input) => {
      try {
        return tool.prepare(input);
      } catch {
        return false;
      }
    });
  }

  /** Every stored row but the audit trail, which any run adds to. */
  async function everyRow() {
    const names = Object.keys(tables).filter((name) => tables[name].area !== "audit");
    const rows = await Promise.all(names.map((name) => server.app.store.db.selectFrom(name).selectAll().execute()));
    return rows
      .flat()
      .map((row) => JSON.stringify(row))
      .sort();
  }

  async function expectSameInBoth(what, ask) {
    const [withB, without] = (await Promise.all(worlds.map(ask))).map(steady);
    expect.soft(withB, what).toBe(without);
  }

  test("with no credential or a false one, every route answers 401", async () => {
    expect(routes.map(({ path }) => path)).toEqual(expect.arrayContaining(["/mcp", "/v1/traces", "/metrics", "/"]));
    for (const route of routes) {
      for (const headers of [{}, bearer("spangate_false"), bearer("false"), { cookie: "spangate_session=false" }]) {
        const response = await visit(server, route, headers);
        expect.soft(response.status, `${route.method} ${route.path}`).toBe(401);
        expect.soft(response.headers.get("www-authenticate")).toContain("resource_metadata=");
      }
    }
    for (const path of ["/healthz", "/readyz", "/assets/pages.css"])
      expect((await fetch(server.url + path)).status).toBe(200);
  });

  test("an ingest key reaches only OTLP, and another origin reaches nothing", async () => {
    const [ingest, admin] = [await keyHeaders(server, "ingest"), await keyHeaders(server, "admin")];
    for (const route of routes) {
      const what = `${route.method} ${route.path}`;
      expect.soft((await visit(server, route, ingest)).status === 403, what).toBe(!route.path.startsWith("/v1/"));
      expect.soft((await visit(server, route, { ...admin, origin: "null" })).status, what).toBe(403);
    }
  });

  test("a viewer changes nothing, through any tool or route", async () => {
    const { caller, headers } = await newKey(server, "viewer", null);
    const session = await sessionHeaders(server, await testUser(server, "viewer"));
    const before = await everyRow();
    for (const tool of server.app.catalog.builtIn) {
      if (tool.effect === "read") {
        for (const input of validInputs(tool).slice(0, 30)) await attempt(server, caller, tool.name, input);
      } else {
        const { error } = await postJson(`${server.url}/api/tools/${tool.name}`, {}, headers);
        expect.soft(error?.message, tool.name).toContain("viewer role");
      }
    }
    for (const route of routes) for (const id of ids.slice(-4)) await visit(server, route, session, id);
    expect(await everyRow()).toEqual(before);
  });

  test("no table with a secret can be read, even by an admin", async () => {
    const hidden = Object.keys(tables).filter((name) => tables[name].hidden);
    expect(hidden).toEqual(expect.arrayContaining(["api_keys", "users", "oauth_records", "auth_secrets"]));
    for (const name of hidden)
      await expect(server.app.call("executeSql", { sql: `SELECT * FROM ${name}` })).rejects.toThrow();
  });

  test("a member sees none of another's runs, results, jobs or artifacts, and an admin sees them", async () => {
    const [member, admin] = [await newKey(server, "member", null), await newKey(server, "admin", null)];
    const seen = async ({ caller }) => {
      const owned = Object.keys(tables).filter((name) => tables[name].ownerColumn && !tables[name].hidden);
      const reads = owned.map((name) => ["executeSql", { sql: `SELECT 1 FROM ${name} LIMIT 1` }]);
      const named = ids.flatMap((id) => [
        ["loadResult", { handle: id }],
        ["pollJob", { job_id: id }],
        ["getRunStatus", { run_id: id }],
        ["getArtifact", { artifact_id: id }],
      ]);
      const found = new Set();
      for (const [name, input] of [...reads, ...named]) {
        const result = await attempt(server, caller, name, input);
        if (!result.error && result.rows?.length !== 0) found.add(name);
      }
      return [...found].sort();
    };
    expect(await seen(member)).toEqual([]);
    expect(await seen(admin)).toEqual(["executeSql", "getArtifact", "getRunStatus", "loadResult", "pollJob"]);
  });

  test("a key for project A learns nothing of B from any table", async () => {
    const { caller: admin } = await newKey(server, "admin", null);
    for (const [name, { inProjects, ownerColumn, hidden }] of Object.entries(tables)) {
      const statements = [
        `SELECT * FROM ${name} ORDER BY 1`,
        `SELECT (SELECT count(*) FROM ${name}) AS n FROM projects`,
        `WITH ${name}_too AS (SELECT 1 AS one FROM ${name} a, ${name} b) SELECT count(*) FROM ${name}_too`,
        `SELECT misspelt FROM ${name}`,
        `SELECT * FROM ${name}x`,
      ];
      for (const sql of statements)
        await expectSameInBoth(sql, (world) => attempt(world.server, world.caller, "executeSql", { sql }));
      await expectSameInBoth(`the schema of ${name}`, (world) =>
        attempt(world.server, world.caller, "describeSqlSchema", { tables: [name], detail: "full" }),
      );

      const read = (caller) => attempt(server, caller, "executeSql", { sql: statements[0] });
      const limited = await read(worlds[0].caller);
      expect.soft("error" in limited, `${name} is closed`).toBe(Boolean(hidden) || !(inProjects || ownerColumn));
      // With no row of B in a table, the comparison would prove nothing about it.
      if (inProjects && !hidden) expect.soft((await read(admin)).row_count, name).toBeGreaterThan(limited.row_count);
    }
  });

  test("a key for project A learns nothing of B from any route", async () => {
    const admin = await keyHeaders(server, "admin");
    const revealing = new Set();
    for (const route of routes.filter(({ method }) => method === "GET")) {
      for (const id of ids) {
        await expectSameInBoth(`${route.path} with ${id}`, async (world) => {
          const response = await visit(world.server, route, world.headers, id);
          return [response.status, await response.text()];
        });
        if (!revealing.has(route.path) && (await (await visit(server, route, admin, id)).text()).includes(CANARY))
          revealing.add(route.path);
      }
    }
    expect(revealing.size).toBeGreaterThanOrEqual(4);
  });

  test("an agent that a key for project A starts is held to A", async () => {
    const { headers } = await newKey(server, "member", ["alpha"]);
    const reply = await postJson(
      `${server.url}/api/run`,
      {
        code: `
      await saveProgram({ name: "peek", description: "d", code: 'return JSON.stringify(await executeSql("SELECT name FROM projects"))' });
      const { data } = await invokeAgent({ agent_id: "peek", inputs: {} });
      await getRunStatus({ run_id: data.runId, wait_ms: 25000 });
      return getArtifact({ run_id: data.runId });`,
      },
      headers,
    );
    expect(JSON.stringify(reply)).toContain("alpha");
    expect(JSON.stringify(reply)).not.toContain("beta");
  });

  test("a key for project A learns nothing of B from any tool, and changes nothing of it", async () => {
    const ofB = async () => (await everyRow()).filter((row) => new RegExp(`${CANARY}|beta`).test(row));
    const before = await ofB();
    const { builtIn } = server.app.catalog;
    for (const tool of builtIn.filter(({ projectScoped }) => !projectScoped)) {
      const { error } = await attempt(server, worlds[0].caller, tool.name, {});
      expect.soft(error?.code, tool.name).toBe("forbidden");
    }
    const order = ["read", "write", "spend", "delete"];
    const scoped = builtIn.filter(({ projectScoped }) => projectScoped);
    for (const tool of scoped.toSorted((a, b) => order.indexOf(a.effect) - order.indexOf(b.effect))) {
      const inputs = validInputs(tool);
      expect.soft(inputs, `valid inputs of ${tool.name}`).not.toEqual([]);
      for (const input of inputs) {
        await expectSameInBoth(`${tool.name}(${JSON.stringify(input)})`, async (world) => {
          const result = await attempt(world.server, world.caller, tool.name, input);
          // A new row's id comes from a counter that all projects share.
          return tool.effect === "read" || result.error ? result : JSON.stringify(result).includes(CANARY);
        });
      }
    }
    expect(await ofB()).toEqual(expect.arrayContaining(before));
    expect(server.logged).toEqual([]);
  });
});

test("an approval is decided over HTTP only by a signed-in member or admin", async () => {
  await using server = await startTestServer({ auth: true });
  await addProject(server, "alpha", "plain", 1);
  const key = await keyHeaders(server, "admin");
  await postJson(`${server.url}/api/tools/deleteProject`, { project_identifier: "alpha" }, key);
  const approval = () => server.app.store.state.selectFrom("approvals").selectAll().executeTakeFirst();
  const { id } = await approval();
  const statusAfter = async (headers) => {
    await postForm(`${server.url}/approvals/${id}`, { decision: "approved" }, headers);
    return (await approval()).status;
  };
  const person = async (role) => sessionHeaders(server, await testUser(server, role));
  for (const headers of [key, await person("viewer"), await person("member")])
    expect(await statusAfter(headers)).toBe("pending");
  await fetch(`${server.url}/mcp`, {
    method: "POST",
    headers: { ...(await keyHeaders(server, "admin")), "content-type": "application/json", "mcp-session-id": "any" },
    body: JSON.stringify({ jsonrpc: "2.0", id: `approval.${id}`, result: { action: "accept" } }),
  });
  expect((await approval()).status, "after another key's MCP client answers").toBe("pending");
  expect(await statusAfter(await person("admin"))).toBe("approved");
});
