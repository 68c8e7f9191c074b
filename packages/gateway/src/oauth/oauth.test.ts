import { expect, test } from "vitest";
import { openTestGateway, startOAuthMock, stdioMock } from "../testing/index.ts";

const browser = { show: async (url: URL) => void (await fetch(url)), signal: new AbortController().signal };

test("a protected server asks for a login, then works through expiry until the grant is revoked", async () => {
  await using mock = await startOAuthMock();
  await using gateway = openTestGateway({ wiki: { url: mock.url } });
  const needsLogin = { code: "forbidden", hint: expect.stringContaining("spangate login wiki") };
  await expect(gateway.call("mcp.wiki.reply")).rejects.toMatchObject(needsLogin);
  expect(gateway.status()[0]?.state).toBe("needs_login");

  await gateway.logIn("wiki", browser);
  expect((await gateway.call("mcp.wiki.reply", { echo: mock.issued })).args.echo).toEqual(["[redacted]", "[redacted]"]);

  mock.expireAccessTokens();
  await Promise.all([1, 2, 3].map((id) => gateway.call("mcp.wiki.reply", { id })));
  expect(mock.grants).toEqual(["authorization_code", "refresh_token"]);
  expect(mock.received.filter((name) => name === "reply")).toHaveLength(4);

  mock.revokeAll();
  await expect(gateway.call("mcp.wiki.reply")).rejects.toMatchObject(needsLogin);
  expect(gateway.status()[0]?.state).toBe("needs_login");
});

test("a token past its lifetime is refreshed before the server refuses it", async () => {
  await using mock = await startOAuthMock(0);
  await using gateway = openTestGateway({ wiki: { url: mock.url } }, { lazy: true });
  await gateway.logIn("wiki", browser);
  await gateway.call("mcp.wiki.reply");
  expect(mock.grants).toContain("refresh_token");
});

test("a redirect with another state is ignored, and a refusal is reported", async () => {
  await using mock = await startOAuthMock();
  await using gateway = openTestGateway({ wiki: { url: mock.url }, local: stdioMock() }, { lazy: true });
  async function show({ searchParams }: URL) {
    const callback = searchParams.get("redirect_uri");
    expect((await fetch(`${callback}?code=x&state=other`)).status).toBe(400);
    await fetch(`${callback}?error=access_denied&state=${searchParams.get("state")}`);
  }
  await expect(gateway.logIn("wiki", { ...browser, show })).rejects.toThrow("refused (access_denied)");
  expect(mock.grants).toEqual([]);
  await expect(gateway.logIn("local", browser)).rejects.toMatchObject({ code: "invalid_input" });
});

test.each([429, 503])("a login outlives HTTP %i from the token endpoint", async (status) => {
  await using mock = await startOAuthMock();
  await using gateway = openTestGateway({ wiki: { url: mock.url } }, { lazy: true });
  await gateway.logIn("wiki", browser);
  await gateway.call("mcp.wiki.reply");
  mock.expireAccessTokens();
  mock.failOnce("/token", status);
  await gateway.call("mcp.wiki.reply").catch(() => undefined);
  expect((await gateway.call("mcp.wiki.reply", { id: 1 })).args).toEqual({ id: 1 });
});

test("a call that needs a wider scope is forbidden, names the scope, and leaves the server connected", async () => {
  await using mock = await startOAuthMock();
  await using gateway = openTestGateway({ wiki: { url: mock.url } }, { lazy: true });
  await gateway.logIn("wiki", browser);
  await gateway.call("mcp.wiki.reply");
  mock.failOnce("/mcp", 403, { "www-authenticate": 'Bearer error="insufficient_scope", scope="pages:write"' });
  await expect(gateway.call("mcp.wiki.reply")).rejects.toMatchObject({
    code: "forbidden",
    message: expect.stringContaining("pages:write"),
  });
  expect(gateway.status()[0]?.state).toBe("ready");
});

test("a logout deletes the tokens even when the server does not revoke them", async () => {
  await using mock = await startOAuthMock();
  await using gateway = openTestGateway({ wiki: { url: mock.url } }, { lazy: true });
  await gateway.logIn("wiki", browser);
  mock.failOnce("/revoke", 500);
  expect([await gateway.logOut("wiki"), await gateway.logOut("wiki")]).toEqual(["forgotten", "none"]);
  await expect(gateway.call("mcp.wiki.reply")).rejects.toMatchObject({ code: "forbidden" });
});
