// A thread of the worker. It acts while the main thread is inside a program that will not yield.
import { writeSync } from "node:fs";
import { setPriority } from "node:os";
import { workerData } from "node:worker_threads";
import { OUT_OF_MEMORY } from "../frames.ts";
import { die } from "./channel.ts";
import { DEMOTED, RUNNING, TASK, type WatchdogData } from "./settings.ts";

const TICK_MS = 20;
const BUSY_TICKS_BEFORE_DEMOTION = 50;
const DEMOTED_PRIORITY = 10;

const { shared, mostRssBytes, serverPid } = workerData as WatchdogData;
const sleeper = new Int32Array(new SharedArrayBuffer(4));
let busyTicks = 0;

for (;;) {
  if (Atomics.wait(shared, RUNNING, 0) === "ok") busyTicks = 0;
  Atomics.wait(sleeper, 0, 0, TICK_MS);
  if (process.ppid !== serverPid) die();
  if (process.memoryUsage.rss() > mostRssBytes) {
    writeSync(2, OUT_OF_MEMORY);
    die();
  }
  const task = Atomics.load(shared, TASK);
  busyTicks = task % 2 === 1 ? busyTicks + 1 : Math.max(busyTicks - 1, 0);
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
