// A thread of the worker. It acts while the main thread is inside a program that will not yield.
import { writeSync } from "node:fs";
import { setPriority } from "node:os";
import { workerData } from "node:worker_threads";
import { OUT_OF_MEMORY } from "../frames.ts";
import { die } from "./channel.ts";
import { COMPUTING, DEMOTED, RUN, type WatchdogData } from "./settings.ts";

const TICK_MS = 20;
const BUSY_TICKS_BEFORE_DEMOTION = 50;
const DEMOTED_PRIORITY = 5;

const { shared, mostRssBytes, serverPid } = workerData as WatchdogData;
const sleeper = new Int32Array(new SharedArrayBuffer(4));
let busyTicks = 0;

for (;;) {
  Atomics.wait(shared, RUN, 0);
  const run = Atomics.load(shared, RUN);
  Atomics.wait(sleeper, 0, 0, TICK_MS);
  if (process.ppid !== serverPid) die();
  if (process.memoryUsage.rss() > mostRssBytes) {
    writeSync(2, OUT_OF_MEMORY);
    die();
  }
  busyTicks = Atomics.load(shared, RUN) === run ? busyTicks + Atomics.load(shared, COMPUTING) : 0;
  // A program that computes for long yields the cores to the server and to short programs.
  if (busyTicks === BUSY_TICKS_BEFORE_DEMOTION && Atomics.exchange(shared, DEMOTED, 1) === 0) demote();
}

function demote(): void {
  try {
    setPriority(process.pid, DEMOTED_PRIORITY);
  } catch {
    // Refused when the server itself runs at a lower priority than this, which serves as well.
  }
}
