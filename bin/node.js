// Finds a Node that Spangate runs on. Plain JavaScript, because it must itself run on Node 20.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { constants, homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

/**
 * isolated-vm ships binaries for these two lines only.
 * @param {string} version
 * @returns {boolean}
 */
export function isSupported(version) {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return (major === 24 && minor >= 16) || major === 26;
}

/**
 * Runs Node with these arguments, passing signals on, and exits as it exits.
 * @param {string[]} args
 * @returns {Promise<void>}
 */
export async function runOnSupportedNode(args) {
  const node = cachedNode();
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  // Replacing this process leaves no launcher to outlive, or to be killed without its child.
  if (process.platform !== "win32") process.execve?.(node, [node, ...args], env);
  process.exit(await runToEnd(node, args, env));
}

/**
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<number>} The exit status, as a shell would give it.
 */
export function runToEnd(command, args, env) {
  const child = spawn(command, args, { stdio: "inherit", env: { ...env, SPANGATE_LAUNCHER_PID: String(process.pid) } });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
    process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child
      .on("error", reject)
      .on("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  });
}

/**
 * SIGKILL cannot be passed on, so a process that a launcher started watches for the launcher's end.
 * @returns {void}
 */
export function endWithLauncher() {
  const launcher = process.ppid;
  if (process.env.SPANGATE_LAUNCHER_PID !== String(launcher)) return;
  const watch = setInterval(() => {
    if (process.ppid === launcher) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, 250).unref();
}

/** @returns {string} */
function cachedNode() {
  const cache = join(process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), ".cache"), "spangate");
  const prefix = join(cache, "node-24");
  const node = join(prefix, process.platform === "win32" ? "node.exe" : "bin/node");
  const needs = `Spangate needs Node 24.16+ or 26, and this is ${process.versions.node}`;
  if (existsSync(node)) {
    console.error(`${needs}: using ${node}.`);
    return node;
  }

  const installer =
    process.env.SPANGATE_NO_DOWNLOAD === "1"
      ? undefined
      : ["micromamba", "mamba", "conda"].find((name) => spawnSync(name, ["--version"]).status === 0);
  const advice =
    "Install Node 24 from https://nodejs.org or with a version manager (`nvm install 24`), then run this again.";
  if (!installer) return fail(`${needs}. ${advice}`);

  console.error(`${needs}: installing conda-forge's Node 24 into ${prefix}, once.`);
  mkdirSync(cache, { recursive: true });
  // Installing beside the target and renaming means that neither an interruption nor a second launcher leaves half a Node.
  const staging = mkdtempSync(join(cache, "installing-"));
  const args = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    join(staging, "node"),
    "--override-channels",
    "-c",
    "conda-forge",
  ];
  const install = spawnSync(installer, [...args, "nodejs>=24.16,<25"], {
    stdio: ["ignore", "pipe", "pipe"],
    encoding: "utf8",
  });
  try {
    if (install.status === 0) renameSync(join(staging, "node"), prefix);
  } catch (error) {
    if (!existsSync(node)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return existsSync(node) ? node : fail(`${installer} could not install Node 24:\n${install.stderr}\n${advice}`);
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(message);
  process.exit(1);
}
