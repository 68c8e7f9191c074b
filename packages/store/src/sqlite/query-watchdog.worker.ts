import { writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { outOfMemory, type WorkerSetup } from "./frames.ts";

// Nothing interrupts a statement in node:sqlite, so this thread kills the process from beside it.
const { busy, setup } = workerData as { busy: Int32Array; setup: WorkerSetup };
const pause = new Int32Array(new SharedArrayBuffer(4));

for (;;) {
  Atomics.wait(busy, 0, 0);
  Atomics.wait(pause, 0, 0, 20);
  if (process.ppid !== setup.parentPid) break;
  if (Atomics.load(busy, 0) === 1 && process.memoryUsage.rss() > setup.memoryMb * 2 ** 20) break;
}
try {
  writeSync(2, outOfMemory);
} finally {
  process.kill(process.pid, "SIGKILL");
}
