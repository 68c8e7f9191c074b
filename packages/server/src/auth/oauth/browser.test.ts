import { once } from "node:events";
import { createServer } from "node:http";
import * as current from "@modelcontextprotocol/client";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeInBrowser, launchBrowser } from "../../testing/browser.ts";
import { runCli, startTestServer, testPassword, testUser } from "../../testing/index.ts";

/** What an application keeps for the SDK. */
function memoryProvider(redirectUrl) {
  const kept = {};
  const keep = (name) => (value) => {
    kept[name] = value;
  };
  return {
    kept,
    redirectUrl,
    clientMetadata: { client_name: "Test editor", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
    redirectToAuthorization: keep("url"),
    invalidateCredentials: () => keep("tokens")(undefined),
  };
}

describeInBrowser("signing in with a browser", () => {
  let server;
  let browser;
  let application;
  beforeAll(async () => {
    [server, browser] = await Promise.all([startTestServer({ auth: true }), launchBrowser()]);
    application = createServer((_, response) => response.end("Connected."));
    await once(application.listen(0, "127.0.0.1"), "listening");
  });
  afterAll(async () => {
    await browser.close();
    application.close();
    await server[Symbol.asyncDispose]();
  });

  async function signIn(page, name, password = testPassword) {
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Password").fill(password);
    await page.keyboard.press("Enter");
  }

  test.each([
    ["1.x", "localhost", { Client, StreamableHTTPClientTransport, UnauthorizedError }, (query) => query.get("code")],
    ["2.x", "127.0.0.1", current, (query) => query],
  ])(
    "the %s client logs in from only /mcp on %s, runs, refreshes, and is shut out once revoked",
    async (_, host, sdk, answerOf) => {
      const { name } = await testUser(server);
      const authProvider = memoryProvider(`http://127.0.0.1:${application.address().port}/callback`);
      const { kept } = authProvider;
      const transport = () =>
        new sdk.StreamableHTTPClientTransport(new URL("/mcp", server.url.replace("127.0.0.1", host)), { authProvider });
      const newClient = () => new sdk.Client({ name: "test", version: "1" });
      const first = transport();
      await expect(newClient().connect(first)).rejects.toThrow(sdk.UnauthorizedError);

      await using page = await browser.newPage();
      await page.goto(kept.url.href);
      await signIn(page, name, "a slip of the hand");
      expect(await page.getByRole("alert").textContent()).toContain("wrong");
      await signIn(page, name);
      await page.getByText("Test editor").waitFor();
      await page.getByRole("button", { name: "Change user" }).click();
      await signIn(page, name);
      await page.getByRole("button", { name: "Allow" }).click();
      await page.getByText("Connected.").waitFor();
      await first.finishAuth(answerOf(new URL(page.url()).searchParams));

      const client = newClient();
      await client.connect(transport());
      const run = async () =>
        (await client.callTool({ name: "run_program", arguments: { code: "return 6 * 7" } })).content[0].text;
      expect(await run()).toBe("42");

      const { refresh_token } = kept.tokens;
      kept.tokens.access_token = "expired";
      expect(await run()).toBe("42");
      expect(kept.tokens.refresh_token).not.toBe(refresh_token);

      await runCli(server.home, ["users", "revoke", name]);
      await expect(run()).rejects.toThrow(sdk.UnauthorizedError);
      await client.close();
    },
  );

  test("a page asks for a sign-in and then opens, and another origin's page cannot use the session", async () => {
    await using page = await browser.newPage();
    expect((await page.goto(`${server.url}/runs`)).status()).toBe(401);
    await signIn(page, (await testUser(server)).name);
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    expect(page.url()).toBe(`${server.url}/runs`);

    await page.goto(`http://127.0.0.1:${application.address().port}/`);
    await page.setContent(`<form method="post" action="${server.url}/logout"><button>Go</button></form>`);
    await page.getByRole("button").click();
    await page.getByText("another origin").waitFor();

    expect((await page.goto(`${server.url}/runs`)).status()).toBe(200);
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByLabel("Password").waitFor();
  });
});
