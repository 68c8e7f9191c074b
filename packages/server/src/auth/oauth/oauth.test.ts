import { hash } from "node:crypto";
import { insertMany } from "@spangate/store";
import { backends } from "@spangate/store/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { bearer, postForm, postJson, sessionHeaders, startTestServer, testUser } from "../../testing/index.ts";
import { changeUser } from "../users.ts";
import { MOST_ANONYMOUS } from "./adapter.ts";

const publicUrl = "http://spangate.example";
const verifier = "v".repeat(43);
const callback = "http://localhost:57470/callback";

describe.each(backends)("OAuth on %s", (backend) => {
  let servers;
  let metadata;
  let session;
  let turn = 0;
  /** Each request goes to the other replica, as through a load balancer. */
  const at = (url) => servers[turn++ % 2].url + url.replace(publicUrl, "");

  beforeAll(async () => {
    const first = await startTestServer({ backend, publicUrl });
    servers = [first, await startTestServer({ home: first.home, publicUrl })];
    const challenge = (await fetch(at("/mcp"), { method: "POST" })).headers.get("www-authenticate");
    const resource = await (await fetch(at(/resource_metadata="(.+?)"/.exec(challenge)[1]))).json();
    metadata = await (
      await fetch(at(`${resource.authorization_servers[0]}/.well-known/oauth-authorization-server`))
    ).json();
    session = await sessionHeaders(first, await testUser(first));
  });
  afterAll(async () => {
    for (const server of servers.toReversed()) await server[Symbol.asyncDispose]();
  });

  const register = (fields = {}) =>
    postJson(at(metadata.registration_endpoint), {
      redirect_uris: [callback],
      token_endpoint_auth_method: "none",
      ...fields,
    });

  /** Plays the browser, and gives the redirect to the client, or the page on which it stopped. */
  async function authorize({ client_id }, query = {}, { decision = "allow", cookie } = session) {
    const fields = {
      client_id,
      redirect_uri: callback,
      response_type: "code",
      state: "s",
      code_challenge: hash("sha256", verifier, "base64url"),
      code_challenge_method: "S256",
      ...query,
    };
    const headers = { cookie };
    let url = `${metadata.authorization_endpoint}?${new URLSearchParams(fields)}`;
    let page;
    while (url.startsWith(publicUrl)) {
      let response = await fetch(at(url), { headers, redirect: "manual" });
      if (response.status === 200) {
        page = await response.text();
        response = await postForm(at(url), { decision }, headers);
      }
      if (response.status !== 303) return { status: response.status, page: await response.text() };
      for (const set of response.headers.getSetCookie()) headers.cookie += `; ${set.split(";")[0]}`;
      url = new URL(response.headers.get("location"), publicUrl).href;
    }
    return { url, page, ...Object.fromEntries(new URL(url).searchParams) };
  }

  async function token({ client_id }, fields, headers) {
    const response = await postForm(at(metadata.token_endpoint), { client_id, ...fields }, headers);
    return { status: response.status, ...(await response.json()) };
  }
  const redeem = (client, code, fields, headers) =>
    token(
      client,
      { grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri: callback, ...fields },
      headers,
    );
  const refresh = (client, { refresh_token }, fields) =>
    token(client, { grant_type: "refresh_token", refresh_token, ...fields });
  const logIn = async (client, browser) => redeem(client, (await authorize(client, {}, browser)).code);
  const works = async ({ access_token }) => (await fetch(at("/metrics"), { headers: bearer(access_token) })).ok;
  const invalidGrant = { status: 400, error: "invalid_grant" };

  test.each([
    ["a portless localhost redirect", { redirect_uris: ["http://localhost/callback"] }, {}],
    [
      "another port on 127.0.0.1",
      {
        redirect_uris: ["http://127.0.0.1:33418/", "https://vscode.dev/redirect"],
        grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
      },
      { redirect_uri: "http://127.0.0.1:5000/" },
    ],
    [
      "a scheme of its own",
      { redirect_uris: ["cursor://anysphere.cursor-mcp/oauth/callback"] },
      { redirect_uri: "cursor://anysphere.cursor-mcp/oauth/callback" },
    ],
    [
      "no refresh grant and guessed scopes",
      {
        grant_types: ["authorization_code"],
        scope: "read write",
        application_type: "web",
        logo_uri: "",
        client_name: null,
      },
      { scope: "read write" },
    ],
    ["every advertised scope", {}, { scope: "openid offline_access mcp", resource: `${publicUrl}/mcp` }],
    ["the origin as its resource", {}, { resource: `${publicUrl}/` }],
  ])("a client with %s logs in and refreshes with no resource", async (_, registration, query) => {
    const client = await register(registration);
    const { redirect_uri = callback } = query;
    const { url, code, iss, state } = await authorize(client, query);
    expect([url.split("?")[0], iss, state]).toEqual([redirect_uri, metadata.issuer, "s"]);
    const first = await redeem(client, code, { redirect_uri });
    const second = await refresh(client, first);
    expect([await works(first), await works(second)]).toEqual([true, true]);
    expect((await refresh(client, second, { scope: "mcp offline_access" })).status).toBe(200);
  });

  test("a client with a secret must show it, and still needs PKCE", async () => {
    const client = await register({ token_endpoint_auth_method: undefined });
    expect((await authorize(client, { code_challenge: "", code_challenge_method: "" })).error).toBe("invalid_request");
    const { code } = await authorize(client);
    expect((await redeem(client, code)).error).toBe("invalid_client");
    const authorization = `Basic ${btoa(`${client.client_id}:${client.client_secret}`)}`;
    expect(await works(await redeem(client, code, {}, { authorization }))).toBe(true);
  });

  test("all of a redirect but a loopback port must match, and a wrong one is never followed", async () => {
    const client = await register({ redirect_uris: [callback, "https://client.example/done"] });
    for (const redirect_uri of [
      `${callback}/x`,
      `${callback}?x`,
      "http://127.0.0.1:57470/callback",
      "https://client.example:8443/done",
    ])
      expect(await authorize(client, { redirect_uri })).toMatchObject({ status: 400 });
    for (const uri of ["http://client.example/done", "javascript:alert(1)", "data:text/html,x"])
      expect((await register({ redirect_uris: [uri] })).error).toBe("invalid_redirect_uri");
  });

  test.each(["https://client.example/done", "editor://done"])(
    "a browser is sent to %s only after its user has decided",
    async (redirect_uri) => {
      const client = await register({ redirect_uris: [redirect_uri] });
      const faults = [
        { prompt: "none" },
        { response_type: "token" },
        { resource: "https://other.example/" },
        { code_challenge: "", response_mode: "form_post" },
        { code_challenge: "", redirect_uri: "" },
      ];
      for (const fault of faults) {
        const { status, page } = await authorize(client, { redirect_uri, ...fault });
        expect([status, page]).toEqual([400, expect.stringContaining("Cannot connect")]);
      }
      const { url } = await authorize(client, { redirect_uri }, { ...session, decision: "deny" });
      expect(url).toContain(`${redirect_uri}?error=access_denied`);
    },
  );

  test("every authorization asks, showing the client's name and redirect as text, and can be denied", async () => {
    const client = await register({ client_name: "<b>Editor</b>\u202e" });
    expect((await authorize(client)).page).toMatch(/&lt;b&gt;Editor&lt;\/b&gt;\ufffd.*localhost:57470\/callback/s);
    expect(await authorize(client, {}, { ...session, decision: "deny" })).toMatchObject({
      error: "access_denied",
      iss: publicUrl,
    });
    expect((await authorize(client, { prompt: "none" })).error).toBe("login_required");
    expect((await authorize(client, {}, { cookie: "" })).code).toBeUndefined();
  });

  test("a code needs its verifier and its client, and works once", async () => {
    const client = await register();
    expect((await authorize(client, { code_challenge: verifier, code_challenge_method: "plain" })).error).toBe(
      "invalid_request",
    );
    const { code } = await authorize(client);
    expect(await redeem(client, code, { code_verifier: "w".repeat(43) })).toMatchObject(invalidGrant);
    expect(await redeem(await register(), code)).toMatchObject(invalidGrant);
    const tokens = await redeem(client, code);
    expect(await works(tokens)).toBe(true);
    expect(await redeem(client, code)).toMatchObject(invalidGrant);
    expect(await works(tokens)).toBe(false);
  });

  test("a token is for this server alone, and only an access token opens it", async () => {
    const client = await register();
    const resource = "https://other.example/mcp";
    expect((await authorize(client, { resource })).error).toBe("invalid_target");
    const tokens = await logIn(client);
    expect((await refresh(client, tokens, { resource })).error).toBe("invalid_target");
    expect(await works({ access_token: tokens.refresh_token })).toBe(false);
    await using other = await startTestServer({ home: servers[0].home, publicUrl: "http://other.example" });
    expect((await fetch(`${other.url}/metrics`, { headers: bearer(tokens.access_token) })).status).toBe(401);
    await using restarted = await startTestServer({ home: servers[0].home, publicUrl });
    expect((await fetch(`${restarted.url}/metrics`, { headers: bearer(tokens.access_token) })).status).toBe(200);
  });

  test("a refresh token works once, and using it again ends the whole grant", async () => {
    const client = await register();
    expect(await refresh(client, { refresh_token: "unknown" })).toMatchObject(invalidGrant);
    const first = await logIn(client);
    const second = await refresh(client, first);
    expect(await refresh(client, first)).toMatchObject(invalidGrant);
    expect(await works(second)).toBe(false);
    expect(await refresh(client, second)).toMatchObject(invalidGrant);

    const raced = await logIn(client);
    const answers = await Promise.all([1, 2, 3, 4].map(() => refresh(client, raced)));
    expect(answers.filter(({ status }) => status === 200)).toHaveLength(1);
  });

  test.each(["access_token", "refresh_token"])("revoking the %s shuts the client out", async (kind) => {
    const client = await register();
    const tokens = await logIn(client);
    const revoke = ({ client_id }) => postForm(at(metadata.revocation_endpoint), { client_id, token: tokens[kind] });
    await revoke(await register());
    expect(await works(tokens)).toBe(true);
    await revoke(client);
    expect(await works(tokens)).toBe(false);
    expect(await refresh(client, tokens)).toMatchObject(invalidGrant);
  });

  test("a token has its user's rights of the moment, and dies with the user", async () => {
    const user = await testUser(servers[0]);
    const client = await register();
    const tokens = await logIn(client, await sessionHeaders(servers[0], user));
    const write = () =>
      postJson(at("/api/tools/createDataset"), { name: crypto.randomUUID() }, bearer(tokens.access_token));
    expect((await write()).ok).toBe(true);
    await changeUser(servers[0].app.store, user.name, { role: "viewer" });
    expect((await write()).error.message).toContain("viewer role");
    await changeUser(servers[0].app.store, user.name, { disabled: true });
    expect(await works(tokens)).toBe(false);
    expect(await refresh(client, tokens)).toMatchObject(invalidGrant);
  });

  test("no code or token is stored", async () => {
    const client = await register();
    const { code } = await authorize(client);
    const { access_token, refresh_token } = await redeem(client, code);
    const stored = JSON.stringify(await servers[0].app.store.state.selectFrom("oauth_records").selectAll().execute());
    expect(stored).toContain(client.client_id);
    for (const secret of [code, access_token, refresh_token]) expect(stored).not.toContain(secret);
  });

  test("registrations are bounded in size, rate and number, and one that a user allowed is never dropped", async () => {
    expect((await register({ client_name: "x".repeat(5000) })).error).toBe("invalid_client_metadata");
    expect(await register({ jwks_uri: "https://client.example/keys" })).not.toHaveProperty("jwks_uri");

    const [allowed, unused] = [await register(), await register()];
    const tokens = await logIn(allowed);
    const crowd = Array.from({ length: MOST_ANONYMOUS }, (_, index) => ({
      model: "Client",
      digest: `${index}`,
      payload: "{}",
      anonymous: true,
    }));
    await insertMany(servers[0].app.store.state, "oauth_records", crowd);
    await register();
    expect((await authorize(unused)).status).toBe(400);
    expect((await refresh(allowed, tokens)).status).toBe(200);

    const statuses = [];
    for (let count = 0; count <= 100; count++)
      statuses.push(
        (await postForm(at(metadata.registration_endpoint), {}, { "x-forwarded-for": "192.0.2.1" })).status,
      );
    expect(statuses.indexOf(429)).toBe(100);
  });

  test("a client in a browser can discover and register from its own page", async () => {
    const headers = { origin: "http://localhost:6274" };
    const answers = [
      await fetch(at("/.well-known/oauth-protected-resource/mcp"), { headers }),
      await fetch(at(metadata.jwks_uri), { headers }),
      await fetch(at(metadata.registration_endpoint), { method: "OPTIONS", headers }),
    ];
    for (const { ok, headers: got } of answers)
      expect([ok, got.has("access-control-allow-origin")]).toEqual([true, true]);
    expect((await fetch(at(metadata.jwks_uri), { method: "HEAD" })).status).toBe(405);
    expect(servers.flatMap(({ logged }) => logged)).toEqual([]);
  });
});
