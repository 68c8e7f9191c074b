import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import { postJson, startTestServer } from "../testing/index.ts";
import { dropStalledClients } from "./stalls.ts";

const STALL_MS = 300;

async function serve(reply) {
  const server = createServer((incoming, response) => incoming.resume().on("end", () => reply(response)));
  dropStalledClients(server, STALL_MS);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

test.each([
  ["in its headers", "POST / HTTP/1.1\r\nhost"],
  ["in its body", "POST / HTTP/1.1\r\nhost: a\r\ncontent-length: 9\r\n\r\nhalf"],
  ["before it reads the reply", "GET / HTTP/1.1\r\nhost: a\r\n\r\n"],
])("a client that stalls %s is dropped", async (_, sent) => {
  await using server = await serve((response) => response.end(Buffer.alloc(32_000_000)));
  const client = connect(server.address().port, "127.0.0.1").on("error", () => {});
  client.write(sent);
  const [socket] = await once(server, "connection");
  await vi.waitFor(() => expect(socket.destroyed).toBe(true), 10_000);
  client.destroy();
});

test("a client that waits for a long run is not dropped", async () => {
  await using server = await serve((response) => sleep(STALL_MS * 3).then(() => response.end("done")));
  expect(await (await fetch(`http://127.0.0.1:${server.address().port}`)).text()).toBe("done");
});

test("large requests at once are bounded, small ones pass them, and their room comes back", async () => {
  await using server = await startTestServer({ config: { limits: { fileBytes: 100_000, programBytes: 10_000 } } });
  const url = `${server.url}/api/tools/uploadArtifact`;
  const upload = () => postJson(url, { content: "x".repeat(90_000) });
  const unfinished = [1, 2, 3].map(() => request(url, { method: "POST" }).on("error", () => {}));
  for (const each of unfinished) each.write(" ".repeat(130_000));

  const refusal = { code: "unavailable", message: expect.stringContaining("limits.fileBytes") };
  await vi.waitFor(async () => expect((await upload()).error).toMatchObject(refusal), 10_000);
  expect(await server.value("1")).toBe(1);
  for (const each of unfinished) each.destroy();
  await vi.waitFor(async () => expect((await upload()).ok).toBe(true), 10_000);
  for (let more = 0; more < 6; more++) expect((await upload()).ok).toBe(true);
});

test.each(["/api/run", "/v1/traces"])(
  "a sender that reads only after its last byte learns why %s refused it",
  async (path) => {
    await using server = await startTestServer({ config: { limits: { otlpBytes: 1000, programBytes: 1000 } } });
    const { host, port } = new URL(server.url);
    const client = connect(port, "127.0.0.1");
    const send = promisify(client.write.bind(client));
    await send(
      `POST ${path} HTTP/1.1\r\nhost: ${host}\r\ncontent-type: application/json\r\ntransfer-encoding: chunked\r\n\r\n`,
    );
    for (let megabyte = 0; megabyte < 100; megabyte++) await send(`100000\r\n${" ".repeat(0x100000)}\r\n`);
    await send("0\r\n\r\n");
    expect(String(await once(client, "data"))).toMatch(/^HTTP\/1.1 413/);
    client.destroy();
  },
);
