import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { endless } from "@spangate/store/testing";
import { createClient, toolCall } from "../client.ts";
import type { PhaseContext } from "../phase.ts";
import { eventually } from "../processes.ts";
import { sql } from "../programs.ts";
import { startRig } from "../rig.ts";
import { startTraffic } from "../traffic.ts";

const MB = 1024 * 1024;
const IDLE_SOCKETS = 200;

/** Clients that vanish, stall in the middle of a request, or never read their reply. */
export async function clients({ database, random, report }: PhaseContext): Promise<void> {
  await using rig = await startRig(database.newStore());
  const client = createClient(rig);
  const { url } = await rig.up();
  const { hostname, port, host } = new URL(url);
  using sockets = new DisposableStack();

  function open(sent: string | Buffer): Socket {
    const socket = connect(Number(port), hostname).on("error", () => {});
    socket.write(sent);
    return sockets.adopt(socket, () => socket.destroy());
  }
  const head = (path: string, bytes: number): string =>
    `POST ${path} HTTP/1.1\r\nhost: ${host}\r\ncontent-type: application/json\r\ncontent-length: ${bytes}\r\n\r\n`;
  const whole = (path: string, body: string): Socket => open(head(path, body.length) + body);
  const partOf = (path: string, bytes: number): Socket =>
    open(Buffer.concat([Buffer.from(head(path, bytes + 1)), Buffer.alloc(bytes, " ")]));
  const busy = async (): Promise<number> =>
    (await client.metric("sandbox_running")) +
    (await client.metric("sandbox_queued")) +
    (await client.metric("queries_running"));

  const leaving = ["for (;;) {}", "await sleep(1e9)", sql(endless)].flatMap((code) => [
    whole("/mcp", toolCall(code, 300_000)),
    whole("/api/run", JSON.stringify({ code, timeout_ms: 300_000 })),
  ]);
  const began = await eventually(async () => (await busy()) === leaving.length + 2);
  const halfSent = ["/mcp", "/api/run", "/v1/traces"].map((path) => partOf(path, 1000));
  await sleep(100);
  for (const socket of [...leaving, ...halfSent]) random.chance(0.5) ? socket.resetAndDestroy() : socket.destroy();
  const ended = await eventually(async () => (await busy()) === 0, 10_000);
  report.promise(
    "A client that vanishes takes its work with it",
    began && ended,
    `${await busy()} of ${leaving.length} left`,
  );

  // Together they hold nearly all of the room for arriving spans.
  const stalled = [...Array.from({ length: 4 }, () => partOf("/v1/traces", 64 * MB - 1000)), partOf("/mcp", 1000)];
  const deaf = Array.from({ length: 2 }, () => whole("/api/run", JSON.stringify({ code: 'return "x".repeat(2e7)' })));
  const silent = Array.from({ length: IDLE_SOCKETS }, () => open("POST /mcp HTTP/1.1\r\nhost"));
  for (const socket of [...stalled, ...silent]) socket.resume();
  using traffic = startTraffic(client, random, { exporters: 1, agents: 1 });
  const served = await eventually(() => traffic.tally("good", "ok") >= 50);
  report.promise(
    "Others are served beside slow clients",
    served,
    `beside ${stalled.length + deaf.length + silent.length}`,
  );
  const slow = [...stalled, ...silent];
  await eventually(() => slow.every(({ closed }) => closed), 45_000);
  const kept = slow.filter(({ closed }) => !closed).length;
  report.promise("A stalled client is dropped", kept === 0, `${kept} of ${slow.length} kept`);
  const resumed = await traffic.progresses();
  report.promise("Its room goes to others", resumed, resumed ? "yes" : "no");
  await traffic.settle(report);
  sockets.dispose();
  await rig.finish(report);
}
