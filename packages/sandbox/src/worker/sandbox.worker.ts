// The process that runs programs, one at a time. It has no environment, no database and no files but its own.
import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { MB } from "../bounds.ts";
import { compile } from "../compile/compile.ts";
import { die, openChannel } from "./channel.ts";
import { execute, failed } from "./execute.ts";
import { isolateMaker } from "./isolates.ts";
import { DEMOTED, RUN, type WatchdogData, type WorkerSettings } from "./settings.ts";

/** Beside a full heap there is room for its garbage, and for the copies of a value on its way out. */
const RSS_PER_HEAP = 2;
const RSS_SLACK_MB = 64;
const RSS_CHECK_AFTER_MS = 5;
const RSS_CHECK_EVERY_RUNS = 1000;
const STEP_ASIDE_MS = 0.05;

const settings = JSON.parse(process.argv[2] as string) as WorkerSettings;
const beside = (name: string): URL => new URL(name, import.meta.url);

// A signal sent to the whole process group must leave the server time to finish its runs.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

const shared = new Int32Array(new SharedArrayBuffer(12));
const retireRssBytes = process.memoryUsage.rss() + RSS_SLACK_MB * MB;
const workerData: WatchdogData = {
  shared,
  mostRssBytes: retireRssBytes + (RSS_PER_HEAP * settings.heapMb + RSS_SLACK_MB) * MB,
  serverPid: settings.serverPid,
};
// Left alone, the thread's streams would make this process's own non-blocking.
new Worker(beside("watchdog.js"), { workerData, stdout: true, stderr: true }).on("error", die);

// Compiling eagerly puts all of the guest in its code cache, so that no run waits for a part of it.
setFlagsFromString("--no-lazy");
// An isolate's young generation, even at this size, is so small that waiting for helper threads costs more than they save.
setFlagsFromString("--no-parallel-scavenge");
setFlagsFromString(`--max-semi-space-size=${Math.ceil(settings.heapMb / 32)}`);
// A young generation that starts small is collected several times while one large result is parsed.
setFlagsFromString(`--min-semi-space-size=${Math.ceil(settings.heapMb / 64)}`);

const makeIsolate = isolateMaker(readFileSync(beside("guest.js"), "utf8"), settings.heapMb);
const webBundle = (): string => readFileSync(beside("web.js"), "utf8");
const channel = openChannel();
let tools: ReadonlySet<string> = new Set();
let runs = 0;
let isolate = makeIsolate();
channel.write("ready", 0, "");
channel.flush();

for (let input: string | undefined; ; ) {
  // Replies to the calls of a run that has ended fall through.
  const { kind, text } = channel.read();
  if (kind === "tools") tools = new Set(JSON.parse(text));
  if (kind === "input") input = text;
  if (kind !== "start") continue;

  const startedAt = performance.now();
  Atomics.store(shared, RUN, ++runs);
  Atomics.notify(shared, RUN);
  const compiled = compile(JSON.parse(text), "run");
  const ending = compiled.ok
    ? execute({ source: compiled.source, input, tools, isolate, channel, settings, shared, webBundle })
    : failed(compiled.error);
  Atomics.store(shared, RUN, 0);
  input = undefined;

  const mayHaveGrown = performance.now() - startedAt > RSS_CHECK_AFTER_MS || runs % RSS_CHECK_EVERY_RUNS === 0;
  if (shared[DEMOTED] || (mayHaveGrown && process.memoryUsage.rss() > retireRssBytes)) channel.write("retire", 0, "");
  if (ending) channel.write(ending.kind, 0, ending.text);
  channel.flush();

  // The kernel tends to wake the server on this core, where it would wait behind the making of the next isolate.
  Atomics.wait(shared, RUN, 0, STEP_ASIDE_MS);
  isolate.dispose();
  isolate = makeIsolate();
  // isolated-vm frees part of an isolate on the event loop.
  await setImmediate();
}
