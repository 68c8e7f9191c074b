import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import {
  keyHeaders,
  postForm,
  postJson,
  spawnServer,
  startTestServer,
  testHome,
  testPassword,
  testUser,
} from "../testing/index.ts";
import { describeSite } from "./site.ts";

async function statusWith(server, headers) {
  const [response] = await once(request(`${server.url}/metrics`, { headers }).end(), "response");
  return response.resume().statusCode;
}

test.each([
  [{ host: "127.0.0.1" }, false],
  [{ host: "127.8.0.1" }, false],
  [{ host: "localhost" }, false],
  [{ host: "::1" }, false],
  [{ host: "127.0.0.1", auth: true }, true],
  [{ host: "0.0.0.0", auth: false }, true],
  [{ host: "::" }, true],
  [{ host: "" }, true],
  [{ host: "0" }, true],
  [{ host: "127.0.0.1.example" }, true],
  [{ host: "127.0.0.999" }, true],
  [{ host: "127.0.0.1", publicUrl: "http://localhost:8080" }, true],
  [{ host: "127.0.0.1", allowedHost: ["spangate"] }, true],
])("with %j, auth is on: %s", (options, authOn) => {
  expect(describeSite(options).authOn).toBe(authOn);
});

test.each([
  "",
  "spangate.example",
  "ftp://spangate.example",
  "https://spangate.example/traces",
  "https://u:p@spangate.example",
])("--public-url %j is refused", (publicUrl) => {
  expect(() => describeSite({ host: "127.0.0.1", publicUrl })).toThrow("--public-url");
});

test("serve on every address needs a key or a sign-in, also from loopback", async () => {
  await using home = await testHome();
  await using server = await spawnServer(home, ["--host", "0.0.0.0"]);
  expect(server.url).toContain("127.0.0.1");
  expect(await statusWith(server, {})).toBe(401);
  // The built server loads its OAuth library here.
  const client = await postJson(`${server.url}/oauth/register`, { redirect_uris: ["http://localhost/callback"] });
  expect(client).toHaveProperty("client_id");
});

test("a proxy in front of a server with auth off is refused", async () => {
  await using server = await startTestServer();
  expect(await statusWith(server, {})).toBe(200);
  expect(await statusWith(server, { "x-forwarded-for": "192.0.2.1" })).toBe(403);
  expect(await statusWith(server, { forwarded: "for=192.0.2.1" })).toBe(403);
});

test("behind a proxy, only the server's own names and origins are served, and URLs are the public ones", async () => {
  const publicUrl = "https://spangate.example";
  await using server = await startTestServer({ publicUrl: `${publicUrl}/`, allowedHost: ["Spangate.svc"] });
  expect(server.app.publicUrl).toBe(publicUrl);
  const key = await keyHeaders(server, "viewer");
  for (const host of ["spangate.example", "spangate.svc:4318", "192.0.2.1:4318", "[2001:db8::1]"])
    expect(await statusWith(server, { ...key, host })).toBe(200);
  for (const host of ["other.example", "spangate.example.other.example"])
    expect(await statusWith(server, { ...key, host })).toBe(403);
  expect(await statusWith(server, { ...key, origin: publicUrl })).toBe(200);
  for (const origin of ["http://spangate.example", "https://other.example", "null"])
    expect(await statusWith(server, { ...key, host: "spangate.example", origin })).toBe(403);

  const headers = { "x-forwarded-host": "other.example", "x-forwarded-proto": "http" };
  const metadata = await (await fetch(`${server.url}/.well-known/oauth-authorization-server`, { headers })).json();
  expect(metadata).toMatchObject({ issuer: publicUrl, token_endpoint: `${publicUrl}/oauth/token` });

  const signedIn = await postForm(`${server.url}/login`, {
    name: (await testUser(server)).name,
    password: testPassword,
  });
  expect(signedIn.headers.get("set-cookie")).toMatch(/^__Host-.*HttpOnly; Secure; SameSite=Lax/);
});
