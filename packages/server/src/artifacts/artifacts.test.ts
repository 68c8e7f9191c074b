import { time } from "@spangate/store";
import { backends } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { createKey } from "../auth/keys.ts";
import { describeInBrowser, launchBrowser } from "../testing/browser.ts";
import { postJson, startTestServer } from "../testing/index.ts";

describe.each(backends)("artifacts on %s", (backend) => {
  test("uploads are listed newest first, by each filter and in pages, within the bounds", async () => {
    await using server = await startTestServer({ backend });
    const { app } = server;
    const made = [];
    for (const artifact_type of ["html", "PDF", "brief"]) {
      made.unshift(await app.call("phoenix_upload_artifact", { content: "<p>Hi</p>", artifact_type }));
    }
    const list = (filter) => app.call("listArtifacts", filter);
    expect(made[0]).toMatchObject({ source: "uploaded", url: `${server.url}/artifacts/${made[0].id}` });
    expect(await list({})).toEqual(made);
    expect(await list({ source: "uploaded", limit: 1, offset: 1 })).toEqual([made[1]]);
    expect(await list({ artifact_type: "pdf" })).toEqual([made[1]]);
    expect(await list({ run_id: made[2].run_id.toUpperCase() })).toEqual([made[2]]);
    for (const filter of [
      { source: "agent" },
      { run_id: "00000000-0000-0000-0000-000000000000" },
      { limit: 200, offset: 10_000 },
    ]) {
      expect(await list(filter)).toEqual([]);
    }
    for (const filter of [
      { limit: 0 },
      { limit: 201 },
      { offset: -1 },
      { offset: 10_001 },
      { run_id: "1" },
      { source: "x" },
    ]) {
      await expect(list(filter)).rejects.toMatchObject({ code: "invalid_input" });
    }
    const { data } = await app.call("getRunStatus", { run_id: made[0].run_id });
    expect(data).toMatchObject({ status: "succeeded", agentId: null, artifacts: [made[0]] });
    await expect(app.call("getArtifact", {})).rejects.toThrow("artifact_id or run_id");
  });

  test("content comes back exactly, up to the limit, and a deleted artifact is gone", async () => {
    const config = { limits: { fileBytes: 100 }, policy: { deleteArtifact: "allow" } };
    await using server = await startTestServer({ backend, config });
    const { app } = server;
    for (const [upload, served] of [
      [{ content: "\ufeff<b>é\0😀", encoding: "text", artifact_type: "markdown" }, "text/plain; charset=utf-8"],
      [{ content: "AP/+gA==", encoding: "base64", artifact_type: "pdf" }, "application/pdf"],
    ]) {
      const { id, url } = await app.call("uploadArtifact", upload);
      expect(await app.call("getArtifact", { artifact_id: id })).toMatchObject(upload);
      const response = await fetch(url);
      expect(response.headers.get("content-type")).toBe(served);
      expect(response.headers.get("content-security-policy")).toMatch(/^sandbox allow-scripts;/);
      expect(Buffer.from(await response.arrayBuffer()).toString(upload.encoding === "text" ? "utf8" : "base64")).toBe(
        upload.content,
      );
      await app.call("deleteArtifact", { artifact_id: id });
      expect((await fetch(url)).status).toBe(404);
    }
    await expect(app.call("uploadArtifact", { content: "é".repeat(51) })).rejects.toThrow("limits.fileBytes");
    expect(await app.store.state.selectFrom("artifact_contents").selectAll().execute()).toEqual([]);
  });

  test("an expired artifact is not listed or served, and is then removed", async () => {
    await using server = await startTestServer({ backend });
    const { app } = server;
    const kept = await app.call("uploadArtifact", { content: "kept" });
    expect(kept.expires_at).toBeNull();
    const { id, url, run_id } = await app.call("uploadArtifact", {
      content: "old",
      expires_at: "2100-01-01T02:00:00+02:00",
    });
    expect((await app.call("getArtifact", { run_id })).expires_at).toBe("2100-01-01T00:00:00.000000Z");
    await expect(app.call("uploadArtifact", { content: "x", expires_at: "2020-01-01T00:00:00Z" })).rejects.toThrow(
      "passed",
    );
    await app.store.state
      .updateTable("artifacts")
      .set({ expires_at: time("2020-01-01") })
      .where("id", "=", id)
      .execute();

    expect(await app.call("listArtifacts", {})).toEqual([kept]);
    await expect(app.call("getArtifact", { run_id })).rejects.toThrow("expired");
    expect((await fetch(url)).status).toBe(404);
    await app.jobs.stop();
    expect(await app.store.state.selectFrom("artifact_contents").select("artifact_id").execute()).toEqual([
      { artifact_id: kept.id },
    ]);
    expect((await app.call("getRunStatus", { run_id })).data).toMatchObject({ status: "succeeded", artifacts: [] });
  });
});

test("with auth on, an artifact's URL opens only for its maker and for admins", async () => {
  await using server = await startTestServer({ auth: true });
  const bearer = async (name, role) => {
    const { key } = await createKey(server.app.store, { name, role, projects: null, expiresAt: null });
    return { authorization: `Bearer ${key}` };
  };
  const callers = [await bearer("maker", "member"), await bearer("boss", "admin"), await bearer("peer", "member"), {}];
  const { value } = await postJson(`${server.url}/api/tools/uploadArtifact`, { content: "mine" }, callers[0]);
  const responses = await Promise.all(callers.map((headers) => fetch(value.url, { headers })));
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 404, 401]);
});

describeInBrowser("an uploaded artifact in a browser", () => {
  test("runs its script, which cannot call the API or act as the app", async () => {
    await using server = await startTestServer();
    const probe = async () => {
      const outcome = (attempt) =>
        Promise.try(attempt).then(
          () => "worked",
          () => "refused",
        );
      const body = JSON.stringify({ code: 'await uploadArtifact({content: "planted"})' });
      document.title = JSON.stringify({
        origin: self.origin,
        post: await outcome(() =>
          fetch("/api/run", { method: "POST", body, headers: { "content-type": "application/json" } }),
        ),
        blindPost: await outcome(() => fetch("/api/run", { method: "POST", body, mode: "no-cors" })),
        read: await outcome(() => fetch("/metrics")),
        cookie: await outcome(() => document.cookie),
        storage: await outcome(() => localStorage.length),
      });
      document.forms[0]?.submit();
    };
    const content = `<form method="post" action="/api/run"></form><script>(${probe})()</script>`;
    const { url } = await server.app.call("uploadArtifact", { content });
    await using browser = await launchBrowser();
    const page = await browser.newPage();
    const formRefused = page.waitForEvent("console", (message) => /form/i.test(message.text()));
    await page.goto(url);
    await formRefused;
    const everyAttempt = (outcome) => ({ post: outcome, read: outcome, cookie: outcome, storage: outcome });
    expect(JSON.parse(await page.title())).toEqual({
      origin: "null",
      blindPost: "refused",
      ...everyAttempt("refused"),
    });
    expect(await server.app.call("listArtifacts", {})).toHaveLength(1);

    // The same script gets through from a page of the app's own origin, so the sandbox is what stopped it.
    await page.route("**/unsandboxed", (route) => route.fulfill({ contentType: "text/html", body: "<p>" }));
    await page.goto(`${server.url}/unsandboxed`);
    await page.evaluate(probe);
    expect(JSON.parse(await page.title())).toMatchObject(everyAttempt("worked"));
  }, 120_000);
});
