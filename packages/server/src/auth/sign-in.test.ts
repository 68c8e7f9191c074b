import { backends } from "@spangate/store/testing";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import {
  keyHeaders,
  postForm,
  postJson,
  runCli,
  sessionHeaders,
  startTestServer,
  testPassword,
  testUser,
} from "../testing/index.ts";
import { spendAttempt } from "./attempts.ts";
import { hashPassword } from "./passwords.ts";
import { changeUser } from "./users.ts";

describe.each(backends)("signing in on %s", (backend) => {
  let server;
  let replica;
  beforeAll(async () => {
    server = await startTestServer({ backend, publicUrl: "http://spangate.example" });
    replica = await startTestServer({ home: server.home, publicUrl: "http://spangate.example" });
  });
  afterAll(async () => {
    await replica[Symbol.asyncDispose]();
    await server[Symbol.asyncDispose]();
  });

  const statusOf = async (headers) => (await fetch(`${replica.url}/metrics`, { headers })).status;
  const signIn = (fields, headers = {}, at = server) =>
    postForm(`${at.url}/login`, { password: testPassword, ...fields }, headers);

  test("a user made by the command signs in, however the name and accents are typed, and signs out", async () => {
    const create = (password) => runCli(server.home, "users create --name Zoé --role admin".split(" "), password);
    expect((await create("short\n")).stderr).toContain("10 to 256 characters");
    expect((await create("crème brûlée\r\n")).status).toBe(0);
    const response = await signIn({ name: "ZOÉ ".normalize("NFD"), password: "crème brûlée".normalize("NFD") });
    const session = { cookie: response.headers.get("set-cookie").split(";")[0] };
    expect(await statusOf(session)).toBe(200);
    await postForm(`${server.url}/logout`, {}, session);
    expect(await statusOf(session)).toBe(401);
  });

  test("a wrong password and an unknown name get the same answer", async () => {
    const { name } = await testUser(server);
    const known = await signIn({ name, password: "not the password" });
    const unknown = await signIn({ name: "nobody\0" });
    expect([known.status, unknown.status]).toEqual([401, 401]);
    expect((await known.text()).replace(name, "nobody\0")).toBe(await unknown.text());
  });

  test("a change of role, projects, password or standing holds from the next request", async () => {
    const user = await testUser(server);
    const change = (what) => changeUser(server.app.store, user.name, what);
    let session = await sessionHeaders(server, user);
    const write = () => postJson(`${replica.url}/api/tools/createDataset`, { name: crypto.randomUUID() }, session);
    expect((await write()).ok).toBe(true);
    await change({ role: "viewer" });
    expect((await write()).error.code).toBe("forbidden");
    await change({ projects: ["a"] });
    expect(await statusOf(session)).toBe(403);
    await change({ projects: null });
    expect(await statusOf(session)).toBe(200);

    await change({ disabled: true });
    expect((await signIn({ name: user.name })).status).toBe(401);
    await change({ disabled: false });
    expect(await statusOf(session)).toBe(401);
    session = await sessionHeaders(server, user);
    await change({ password: "another password" });
    expect(await statusOf(session)).toBe(401);
  });

  test("a sign-in that is under way when the password changes gets no session", async () => {
    const { id, name } = await testUser(server);
    const password_hash = await hashPassword("another password");
    const { withoutDiskWait, state } = server.app.store;
    let turns = 0;
    // The second turn gives the attempt back, when the old password has just matched.
    using _ = vi.spyOn(server.app.store, "withoutDiskWait").mockImplementation(async (work) => {
      if (++turns === 2) await state.updateTable("users").set({ password_hash }).where("id", "=", id).execute();
      return withoutDiskWait(work);
    });
    const response = await signIn({ name });
    expect([turns, response.status, response.headers.get("set-cookie")]).toEqual([2, 401, null]);
  });

  test("a user who loses a project loses what they made before, which an admin keeps", async () => {
    const user = await testUser(server, "member", ["a"]);
    const [session, admin] = [await sessionHeaders(server, user), await keyHeaders(server, "admin")];
    const code = 'return uploadArtifact({ content: "about a" })';
    const { id } = (await postJson(`${server.url}/api/run`, { code }, session)).value;
    const seen = async (headers) => [
      (await fetch(`${server.url}/artifacts/${id}`, { headers })).ok,
      (await (await fetch(`${server.url}/runs`, { headers })).text()).includes("about a"),
    ];
    await changeUser(server.app.store, user.name, { projects: ["a", "b"] });
    await changeUser(server.app.store, user.name, { projects: null, role: "viewer" });
    expect(await seen(session)).toEqual([true, true]);
    await changeUser(server.app.store, user.name, { projects: ["b"] });
    expect(await seen(session)).toEqual([false, false]);
    expect(await seen(admin)).toEqual([true, true]);
  });

  test("a cookie authorises nothing from another site but following a link", async () => {
    const session = await sessionHeaders(server, await testUser(server));
    for (const from of [{ origin: "null" }, { origin: "http://127.0.0.1:1" }, { "sec-fetch-site": "same-site" }]) {
      for (const path of ["/api/run", "/logout", "/login"])
        expect((await postForm(server.url + path, {}, { ...session, ...from })).status).toBe(403);
    }
    const foreign = { ...session, "sec-fetch-site": "cross-site" };
    for (const dest of ["script", "iframe", "empty"])
      expect(await statusOf({ ...foreign, "sec-fetch-dest": dest })).toBe(401);
    expect(await statusOf({ ...foreign, "sec-fetch-dest": "document" })).toBe(200);
  });

  test("signing in leads only to a path on this server", async () => {
    const expected = {
      "/runs?a=1": "/runs?a=1",
      "//other.example": "/",
      "/\\other.example": "/",
      "/.//other.example": "/other.example",
      "javascript:1": "/",
    };
    for (const [next, location] of Object.entries(expected))
      expect((await postForm(`${server.url}/logout`, { next })).headers.get("location")).toBe(location);
    const signedIn = await signIn({ name: (await testUser(server)).name, next: "https://other.example/" });
    expect(signedIn.headers.get("location")).toBe("/");
  });

  test("guesses are counted across replicas, even when sent at once, and do not lock out another address", async () => {
    const { name } = await testUser(server);
    const from = (index) => ({ "x-forwarded-for": `192.0.2.${index}, 2001:db8::${index}` });
    const guesses = Array.from({ length: 14 }, (_, index) =>
      signIn({ name, password: "guess" }, from(index), index % 2 ? server : replica),
    );
    const statuses = (await Promise.all(guesses)).map(({ status }) => status);
    expect(statuses.toSorted()).toEqual([...Array(10).fill(401), ...Array(4).fill(429)]);
    const locked = await signIn({ name }, from(20));
    expect([locked.status, locked.headers.get("retry-after")]).toEqual([429, "900"]);
    expect((await signIn({ name }, { "x-forwarded-for": "2001:db8:1::1" })).status).toBe(303);
  });

  test("an address that has used up its guesses, and an account that has, are both refused", async () => {
    const { name } = await testUser(server);
    const useUp = async (...of) => {
      while (await spendAttempt(server.app.store, [{ of, most: 50 }]));
    };
    await useUp("sign-in from", "192.0.2.50");
    expect((await signIn({ name }, { "x-forwarded-for": "192.0.2.50" })).status).toBe(429);
    expect((await signIn({ name }, { "x-forwarded-for": "192.0.2.51" })).status).toBe(303);
    await useUp("sign-in as", name);
    expect((await signIn({ name }, { "x-forwarded-for": "192.0.2.52" })).status).toBe(429);
  });

  test("an oversized form is refused unread", async () => {
    expect((await signIn({ name: "x".repeat(40_000) })).status).toBe(413);
  });
});
