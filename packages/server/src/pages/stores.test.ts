import { localCaller } from "@spangate/core";
import { backends, testLocation, writePhoenixLayout } from "@spangate/store/testing";
import { spanIdOf, testSpan, traceIdOf } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createKey } from "../auth/keys.ts";
import { postJson, startTestServer } from "../testing/index.ts";
import { messagesOf } from "./trace/messages.ts";

async function visit(url, key, form) {
  const response = await fetch(url, {
    headers: key ? { authorization: `Bearer ${key}` } : {},
    ...(form && { method: "POST", body: new URLSearchParams(form) }),
  });
  const html = await response.text();
  return {
    status: response.status,
    headers: response.headers,
    html,
    text: html.replace(/<[^>]+>/g, " ").replace(/\s+/g, " "),
  };
}

const priced = (usd) => ({ tokens: [100, 10], attributes: { "llm.cost.total": usd } });
const spans = [
  testSpan(1, { trace: 1, at: 0, seconds: 2, ...priced(0.25) }),
  testSpan(2, { trace: 2, at: 10, seconds: 4, statusCode: "ERROR", ...priced(0.5) }),
  testSpan(3, { trace: 3, at: 590, seconds: 6, tokens: [5, 5], attributes: { "llm.model_name": "home-made" } }),
  testSpan(4, { trace: 4, project: "hidden-project", name: "hidden-span" }),
];

describe.each(backends)("pages on %s", (backend) => {
  let server;
  const keys = {};
  const get = (path, who = "admin", form = undefined) => visit(server.url + path, keys[who], form);

  beforeAll(async () => {
    server = await startTestServer({
      backend,
      auth: true,
      config: {
        limits: { programBytes: 2000 },
        mcpServers: { "hidden-server": { command: "spangate-test-no-such-command" } },
      },
    });
    await server.app.writer.write(spans, { caller: localCaller });
    const holders = { admin: ["admin", null], limited: ["member", ["app"]], ingest: ["ingest", null] };
    for (const [name, [role, projects]] of Object.entries(holders)) {
      keys[name] = (await createKey(server.app.store, { name, role, projects, expiresAt: null })).key;
    }
  });
  afterAll(() => server?.[Symbol.asyncDispose]());

  test.each(["admin", "limited"])(
    "a project's figures are right for %s, with gaps where nothing is known",
    async (who) => {
      const { text } = await get("/project?name=app", who);
      expect(text).toContain(
        "Traces 3 Median latency 4 s 95th percentile 5.8 s Failed spans 1 Tokens 230 Cost, where priced $0.75",
      );
      expect(text).toContain("without 1 call of unknown price");
      expect(text).toContain("2026-01-15 09:00 2 3 s 3.9 s 1 220 $0.7500 2026-01-15 09:01 0 – – 0 – –");
      expect(text).toContain("2026-01-15 09:09 1 6 s 6 s 0 10 –");
    },
  );

  test.each(["2025-12-15", "2024-12-01", "1970-01-01"])(
    "a period from %s loses no trace between its steps",
    async (day) => {
      const { html } = await get(`/project?name=app&from=${day}T00:00`);
      expect([...html.matchAll(/, traces: (\d+)</g)].reduce((sum, [, count]) => sum + Number(count), 0)).toBe(3);
    },
  );

  test("a caller limited to projects sees nothing of other projects, runs, approvals or upstream servers", async () => {
    const run = (code) => postJson(`${server.url}/api/run`, { code }, { authorization: `Bearer ${keys.admin}` });
    await run("return 'hidden-run'");
    const { approval } = await run("return deleteProject({ project_identifier: 'hidden-project' })");
    const [runPath] = /\/runs\/[\da-f-]{36}/.exec((await get("/runs")).html);
    for (const path of [
      "/",
      "/projects",
      "/runs",
      runPath,
      "/approvals",
      `/trace?id=${traceIdOf(4)}`,
      "/project?name=hidden_project",
    ]) {
      expect((await get(path)).text, path).toContain("hidden-");
      expect((await get(path, "limited")).text, path).not.toContain("hidden-");
    }
    expect(
      (await get("/playground", "limited", { language: "sql", code: "SELECT DISTINCT project FROM spans" })).text,
    ).toContain("project app 1 row");
    expect((await get("/artifacts", "limited")).status).toBe(200);
    expect((await get(`/approvals/${approval.id}`, "admin", { decision: "approved" })).text).toContain(
      "A key or token cannot decide",
    );
    expect((await get("/runs", "ingest")).status).toBe(403);
  });

  test.each([
    ["/project?name=ap", 404, "app"],
    ["/project?name=app&range=2y", 400, "1h, 24h"],
    ["/project?name=app&from=yesterday", 400, "not a time"],
    ["/project?name=app&from=2026-02-01T00:00", 400, "ends before it starts"],
    ["/project?name=app&cursor=x", 400, "cursor"],
    [`/trace?id=${traceIdOf(1)}&span=${spanIdOf(2)}`, 404, "no span"],
    ["/runs/%00", 404, "No run"],
    ["/artifacts?offset=x", 400, "offset"],
  ])("%s is answered by a page that names the cause", async (path, status, cause) => {
    const reply = await get(path);
    expect([reply.status, reply.text]).toEqual([status, expect.stringContaining(cause)]);
    expect(reply.headers.get("content-security-policy")).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  });

  test("a form past the limit is refused by the limit's name", async () => {
    expect((await get("/playground", "admin", { code: "x".repeat(20_000) })).text).toContain(
      "The form is larger than limits.programBytes",
    );
  });

  test("on an attached Phoenix database, tokens and cost are unavailable and the rest is there", async () => {
    await using place = await testLocation(backend);
    await writePhoenixLayout(server.app.store, place.location);
    await using attached = await startTestServer(place.location);
    const { text } = await visit(`${attached.url}/project?name=app`);
    expect(text).toContain(
      "Traces 3 Median latency 4 s 95th percentile 5.8 s Failed spans 1 Tokens Unavailable Cost Unavailable",
    );
    expect(text).not.toContain("$");
    expect((await visit(`${attached.url}/trace?id=${traceIdOf(1)}`)).text).toMatch(
      /Spans 1 Failed spans 0 Span .*gpt-4o/,
    );
    await attached.value("return 'recorded'");
    expect((await visit(`${attached.url}/runs`)).text).toContain("recorded");
    for (const path of ["/", "/projects", "/approvals", "/artifacts"])
      expect((await visit(attached.url + path)).status, path).toBe(200);
  });

  test("a huge trace with a cycle and long texts is shown a bounded page at a time", async () => {
    const long = { "input.value": "x".repeat(1_000_000) };
    const chain = Array.from({ length: 600 }, (_, n) =>
      testSpan(n + 1, { trace: 9, project: "big", parent: n || 2, attributes: n === 0 ? long : {} }),
    );
    await server.app.writer.write(chain, { caller: localCaller });
    const first = await get(`/trace?id=${traceIdOf(9)}`);
    expect(first.html.match(/class="name"/g)).toHaveLength(500);
    expect(first.html.length).toBeLessThan(400_000);
    expect(first.text).toContain("1,000,000 characters in all");
    const next = /href="([^"]+)" rel="next"/.exec(first.html)[1].replaceAll("&amp;", "&");
    expect((await get(next)).html.match(/class="name"/g)).toHaveLength(100);
  });
});

test("a server with no SQL tools still lists traces, and says why it has no charts", async () => {
  await using server = await startTestServer({ noSql: true, mode: "direct" });
  expect((await visit(`${server.url}/projects`)).text).toContain("No traces yet");
  await server.app.writer.write(spans, { caller: localCaller });
  expect((await visit(`${server.url}/project?name=app`)).text).toMatch(/The charts cannot be drawn.*span 3/);
});

test.each([
  [{ messages: [{ role: "user", content: [{ type: "text", text: "Hi" }] }] }, [{ role: "user", text: "Hi" }]],
  [[{ role: "user", parts: [{ type: "text", content: "Hi" }] }], [{ role: "user", text: "Hi" }]],
  [
    { choices: [{ message: { role: "assistant", content: null, tool_calls: [{ name: "f" }] } }] },
    [{ role: "assistant", text: '{\n  "name": "f"\n}' }],
  ],
  [[{ role: "user", content: "Hi" }, 7], undefined],
  [[{ name: "Ada", role: "engineer" }], undefined],
])("a conversation is read from %j", (input, messages) => {
  expect(messagesOf({ attributes: {}, input: JSON.stringify(input) }, "input")).toEqual(messages);
});
