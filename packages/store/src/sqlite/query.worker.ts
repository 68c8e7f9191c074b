import { readSync, writeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { encodeFrame, frameKinds, frameReader, type WorkerSetup } from "./frames.ts";
import { openRunner } from "./statement-runner.ts";

// This process does nothing else, so it blocks on its pipes, which is quicker than an event loop.
const gather = frameReader();
const inbox = Buffer.allocUnsafe(64 * 1024);

function receive(): string {
  for (;;) {
    const length = readSync(0, inbox);
    if (length === 0) process.exit(0);
    const frame = gather(Buffer.from(inbox.subarray(0, length)));
    if (frame) return frame.body;
  }
}

function send(frame: Buffer): void {
  for (let sent = 0; sent < frame.length; ) sent += writeSync(1, frame, sent);
}

const setup: WorkerSetup = JSON.parse(receive());
const busy = new Int32Array(new SharedArrayBuffer(4));
// Left to itself the thread would be piped to `process.stdout`, and opening that makes the pipe non-blocking.
new Worker(new URL("./query-watchdog.worker.js", import.meta.url), {
  workerData: { busy, setup },
  stdout: true,
  stderr: true,
});
const run = openRunner(setup);
send(encodeFrame(frameKinds.ready, ""));

for (let sinceMeasuredMs = 0; ; ) {
  const statement = JSON.parse(receive());
  const started = performance.now();
  Atomics.store(busy, 0, 1);
  Atomics.notify(busy, 0);
  const outcome = run(statement);
  Atomics.store(busy, 0, 0);
  // Measuring costs as much as a small statement, and memory grows only with work.
  sinceMeasuredMs += performance.now() - started;
  const memoryMb = sinceMeasuredMs > 10 ? Math.ceil(process.memoryUsage.rss() / 2 ** 20) : 0;
  if (memoryMb > 0) sinceMeasuredMs = 0;
  send(
    typeof outcome === "string"
      ? encodeFrame(frameKinds.result, outcome, memoryMb)
      : encodeFrame(frameKinds.failure, JSON.stringify(outcome), memoryMb),
  );
}
