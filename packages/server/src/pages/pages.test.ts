import { once } from "node:events";
import { createServer } from "node:http";
import { localCaller } from "@spangate/core";
import { spanIdOf, testSpan, traceIdOf } from "@spangate/traces/testing";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { describeInBrowser, launchBrowser } from "../testing/browser.ts";
import { postJson, startTestServer, testPassword, testUser } from "../testing/index.ts";
import { examples } from "./playground/examples.ts";

const hostile = `</textarea></title></pre>"'><img src=x onerror=alert(1)><script>alert(1)</script>`;

describeInBrowser("the pages", () => {
  let server;
  let browser;
  let page;
  let faults;
  const opened = new Map();

  beforeAll(async () => {
    const config = { mcpServers: { files: { command: "spangate-test-no-such-command" } } };
    [server, browser] = await Promise.all([startTestServer({ demo: true, config }), launchBrowser()]);
  });
  afterAll(async () => {
    await browser?.close();
    await server?.[Symbol.asyncDispose]();
  });

  async function openPage(options = {}) {
    const key = JSON.stringify(options);
    page = opened.get(key);
    if (page) return;
    page = await (await browser.newContext({ baseURL: server.url, ...options })).newPage();
    opened.set(key, page);
    page.setDefaultTimeout(20_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith("http://127.0.0.1:") || faults.push(request.url()));
  }
  beforeEach(() => {
    faults = [];
    return openPage({ javaScriptEnabled: false });
  });
  afterEach(() => expect(faults).toEqual([]));

  const text = (selector = "main") => page.locator(selector).innerText();
  const figure = (name) => page.locator(".figures > div", { hasText: name }).locator("dd").innerText();
  const follow = (role, name) =>
    Promise.all([page.waitForEvent("load"), page.getByRole(role, { name, exact: true }).first().press("Enter")]);
  const write = (spans) => server.app.writer.write(spans, { caller: localCaller });
  const resume = (paused) => postJson(`${server.url}/api/run`, { resume: paused.resume });

  async function play(code, language = "program") {
    await page.goto(`/playground?language=${language}`);
    await page.getByRole("textbox").fill(code);
    await follow("button", "Run");
  }

  test("Connect shows the mode, a line to copy for each client, and an upstream that is down", async () => {
    await openPage({ permissions: ["clipboard-read", "clipboard-write"] });
    await expect.poll(() => server.app.upstreams.status()[0].state).toBe("down");
    await page.goto("/");
    expect(await text()).toContain("run_program");
    expect(await page.locator(".clients pre").allInnerTexts()).toEqual(
      Array(6).fill(expect.stringContaining(`${server.url}/mcp`)),
    );
    expect(await text("tbody")).toMatch(/files\s.*could not be started/s);
    await page.getByRole("button", { name: "Copy the line for Codex" }).click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
      `codex mcp add spangate --url ${server.url}/mcp`,
    );
  });

  test("Runs pages through programs, and a run shows its code, calls and bytes", async () => {
    await page.goto("/runs");
    expect(await text()).toContain("No runs yet");
    await server.run("throw new Error('the oldest')");
    for (let n = 0; n < 49; n++) await server.run(`return ${n}`);
    await server.run("return (await getSpans({ limit: 50 })).spans.length");
    await page.reload();
    expect(await page.locator("tbody tr").count()).toBe(50);
    await follow("link", "Next page");
    expect(await page.locator("tbody a").allInnerTexts()).toEqual(["throw new Error('the oldest')"]);
    await follow("link", "Failed");
    await follow("link", "throw new Error('the oldest')");
    expect(await text("[role=alert]")).toContain("the oldest");

    await page.goto("/runs");
    await follow("link", "return (await getSpans({ limit: 50 })).spans.length");
    expect(await text("tbody")).toMatch(/getSpans\s+\{"limit":50\}\s+read\s+done/);
    expect(await text(".savings")).toMatch(/Fetched by its calls\s+[\d.]+ kB\s+Shown to the caller\s+32 B/);
  });

  test("Approvals shows real arguments, and each of its three answers does what it says", async () => {
    await write([1, 2, 3, 4].map((n) => testSpan(n, { trace: 100 + n, project: `old-${n}` })));
    const remove = (...numbers) =>
      server.run(
        `for (const n of [${numbers}]) await deleteProject({ project_identifier: "old-" + n }); return "gone"`,
      );
    const answer = async (paused, label) => {
      await page.goto("/approvals");
      expect(await text("form pre")).toContain(`"project_identifier": "${paused.approval.input.project_identifier}"`);
      expect(await text("nav [aria-current]")).toMatch(/Approvals\s+1/);
      await follow("button", label);
      return resume(paused);
    };
    expect((await answer(await remove(1), "Deny")).error.code).toBe("denied");
    const askedAgain = await answer(await remove(1, 2, 3, 4), "Approve");
    expect(askedAgain.approval.input).toEqual({ project_identifier: "old-2" });
    expect((await answer(askedAgain, "Approve this tool for the run")).value).toBe("gone");
    expect(await text()).toContain("Nothing is waiting");
  });

  test("with auth on, a member signs in and approves a call of their own", async () => {
    await using team = await startTestServer({ auth: true });
    const user = await testUser(team, "member", ["app"]);
    await team.app.writer.write([testSpan(1)], { caller: localCaller });
    await page.goto(`${team.url}/playground`);
    await page.getByRole("textbox").first().fill(user.name);
    await page.getByLabel("Password").fill(testPassword);
    await follow("button", "Sign in");
    await page.getByRole("textbox").fill('return deleteProject({ project_identifier: "app" })');
    await follow("button", "Run");
    await page.goto(`${team.url}/approvals`);
    expect(await text()).toContain(`asked by ${user.name}`);
    await follow("button", "Approve");
    await expect.poll(async () => (await team.app.call("listProjects", {})).projects, { timeout: 20_000 }).toEqual([]);
  });

  test("a form on another site can neither approve nor run anything, though auth is off", async () => {
    await write([testSpan(1, { trace: 110, project: "kept" })]);
    const paused = await server.run('return deleteProject({ project_identifier: "kept" })');
    const forms = `<form method="post" action="${server.url}/approvals/${paused.approval.id}"><button name="decision" value="approved">approve</button></form>
      <form method="post" action="${server.url}/playground"><button name="code" value="return 'forged'">run</button></form>`;
    await using other = createServer((_request, response) =>
      response.setHeader("content-type", "text/html").end(forms),
    );
    await once(other.listen(0, "127.0.0.1"), "listening");
    for (const name of ["approve", "run"]) {
      await page.goto(`http://127.0.0.1:${other.address().port}/`);
      const [response] = await Promise.all([
        page.waitForResponse((reply) => reply.request().method() === "POST"),
        follow("button", name),
      ]);
      expect(response.status()).toBe(403);
    }
    await page.goto("/runs");
    expect(await text()).not.toContain("forged");
    await page.goto("/approvals");
    await follow("button", "Deny");
    expect((await resume(paused)).error.code).toBe("denied");
    other.closeAllConnections();
  });

  test("Playground runs every example, and Artifacts lists the one that is saved", async () => {
    await page.goto("/artifacts");
    expect(await text()).toContain("No artifacts yet");
    for (const { name } of examples) {
      await page.goto(`/playground?example=${name}`);
      await follow("button", "Run");
      expect(await page.getByRole("alert").allInnerTexts(), name).toEqual([]);
      expect(await page.locator("[aria-label=Result] :is(tbody tr, pre)").count(), name).toBeGreaterThan(0);
      expect(await page.locator(".chart").count(), name).toBe(name === "over-time" ? 1 : 0);
    }
    await page.goto("/artifacts");
    const href = await page.getByRole("link", { name: "Traces by project" }).getAttribute("href");
    expect(await (await page.request.get(href)).text()).toContain("demo: ");
  });

  test("Playground keeps the text and names the line and the fix of an error", async () => {
    const code = "\nconst a = 1;\nawait executeSql('select latncy_ms from spans');";
    await play(code);
    expect(await text("[role=alert]")).toMatch(/latncy_ms.*Line 3.*latency_ms/s);
    expect(await page.getByRole("textbox").inputValue()).toBe(code);
    await play("DELETE FROM spans", "sql");
    expect(await text("[role=alert]")).toMatch(/SELECT/);
    await play("SELECT id FROM spans", "sql");
    expect(await text()).toContain("Only the first 500 rows are shown.");
  });

  test("Playground gives the result of a run that waited for approval", async () => {
    await write([testSpan(1, { trace: 120, project: "spare" })]);
    await play('return deleteProject({ project_identifier: "spare" })');
    const [tab] = await Promise.all([
      page.context().waitForEvent("page"),
      page.getByRole("link", { name: "Decide in a new tab" }).click(),
    ]);
    await tab.getByRole("button", { name: "Approve", exact: true }).click();
    await tab.getByRole("status").waitFor();
    await follow("button", "Get the result");
    expect(await text("[aria-label=Result] pre")).toContain('"deleted_spans": 1');
  });

  test("Projects leads to charts, to a range, and to a trace's waterfall and messages", async () => {
    const { trace_count } = await server.app.call("getProject", { project_identifier: "demo" });
    await page.goto("/projects");
    await follow("link", "demo");
    expect(await figure("Traces")).toBe(String(trace_count));
    expect(await page.locator(".chart strong").allInnerTexts()).toEqual(["Traces", "Latency", "Failed spans", "Cost"]);
    expect(await page.locator(".axis > text:first-of-type").allTextContents()).toEqual(["0", "0", "0", "0"]);

    await page.getByLabel("From (UTC)").fill("2026-01-15T14:00");
    await follow("button", "Show");
    const { traces } = await server.app.call("listTraces", {
      project_identifier: "demo",
      since: "2026-01-15T14:00:00Z",
      limit: 1000,
    });
    expect(await figure("Traces")).toBe(String(traces.length));

    const trace = traces.find(({ output_tokens, error_count }) => output_tokens > 0 && error_count === 0);
    await Promise.all([page.waitForEvent("load"), page.locator(`a[href$="${trace.trace_id}"]`).click()]);
    expect(await page.locator(".waterfall a").count()).toBe(trace.span_count);
    await Promise.all([page.waitForEvent("load"), page.locator(".waterfall a", { hasText: "llm" }).first().click()]);
    expect(await page.locator(".message strong").allInnerTexts()).toEqual(["system", "assistant", "user", "assistant"]);
    await page.getByText("Attributes").click();
    expect(await text("#span")).toContain("llm.model_name");
  });

  test("what strangers wrote stays text on every page", async () => {
    await openPage();
    const attributes = {
      [hostile]: hostile,
      "session.id": hostile,
      "input.value": hostile,
      "llm.model_name": hostile,
      "llm.output_messages.0.message.role": hostile,
      "llm.output_messages.0.message.content": hostile,
    };
    await write([
      testSpan(1, {
        trace: 130,
        project: hostile,
        name: hostile,
        statusCode: "ERROR",
        statusMessage: hostile,
        attributes,
      }),
    ]);
    const staysText = async () => {
      expect(await page.locator("main").textContent(), page.url()).toContain("<script>alert(1)</script>");
      expect(await page.locator("script, img").count(), page.url()).toBe(2);
    };
    await page.goto("/projects");
    for (let depth = 0; depth < 2; depth++) {
      await staysText();
      await follow("link", hostile);
    }
    await staysText();
    expect(await page.title()).toBe(`${hostile} · Spangate`);

    const quoted = JSON.stringify(hostile);
    await play(
      `console.log(${quoted}); await uploadArtifact({ title: ${quoted}, artifact_type: "markdown", content: "x" }); return [{ [${quoted}]: ${quoted} }]`,
    );
    await staysText();
    const run = await page.locator("[aria-label=Result] a").getAttribute("href");
    const paused = await server.run(`return deleteProject({ project_identifier: ${quoted} })`);
    for (const path of [run, "/runs", "/artifacts", `/project?name=x${encodeURIComponent(hostile)}`, "/approvals"]) {
      await page.goto(path);
      await staysText();
    }
    await follow("button", "Deny");
    await resume(paused);
  });

  test("the keyboard reaches the content, runs a program, and keeps its place in a waterfall", async () => {
    await openPage();
    await page.goto("/playground");
    await page.keyboard.press("Tab");
    expect(await text(":focus")).toBe("Skip to the content");
    expect(await page.locator(":focus").evaluate((link) => getComputedStyle(link).outlineStyle)).toBe("solid");
    await page.getByRole("textbox").fill("return 6 * 7");
    await page.keyboard.press("Control+Enter");
    expect(await text("[aria-label=Result] pre")).toBe("42");

    await write([
      testSpan(1, { trace: 140 }),
      testSpan(2, { trace: 140, parent: 1 }),
      testSpan(3, { trace: 140, parent: 1 }),
    ]);
    await page.goto(`/trace?id=${traceIdOf(140)}&span=${spanIdOf(2)}`);
    await page.locator(".waterfall :focus").waitFor();
    await page.keyboard.press("Tab");
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    expect(await text("#span h2")).toBe("span 3");
  });

  test("no page is wider than a phone, and each follows the dark theme", async () => {
    await openPage({ viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    const { traces } = await server.app.call("listTraces", { project_identifier: "demo" });
    for (const path of [
      "/",
      "/projects",
      "/project?name=demo",
      `/trace?id=${traces[0].trace_id}`,
      "/runs",
      "/approvals",
      "/playground",
      "/artifacts",
    ]) {
      await page.goto(path);
      const seen = await page.evaluate(() => [
        document.documentElement.scrollWidth,
        getComputedStyle(document.body).backgroundColor,
      ]);
      expect(seen, path).toEqual([360, "rgb(15, 18, 22)"]);
    }
  });
});
