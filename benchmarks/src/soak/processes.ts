import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** A process id can be given out again, so a process is known by its start time too. */
export interface Process {
  readonly pid: number;
  readonly started: string;
}

/** A process may end at any moment, and then reads as empty. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The fields of `stat` from the state on. The name before them may hold spaces. */
function statOf(pid: number): string[] {
  const stat = read(pid, "stat");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

export const identify = (pid: number): Process => ({ pid, started: statOf(pid)[19] ?? "never" });

export function isRunning({ pid, started }: Process): boolean {
  const stat = statOf(pid);
  return stat[19] === started && stat[0] !== "Z";
}

export function descendantsOf(ancestor: Process): Process[] {
  if (!isRunning(ancestor)) return [];
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  const childrenOf = Map.groupBy(pids, (pid) => Number(statOf(pid)[1]));
  const below = (pid: number): number[] => (childrenOf.get(pid) ?? []).flatMap((child) => [child, ...below(child)]);
  return below(ancestor.pid).map(identify).filter(isRunning);
}

export function signal(target: Process, name: NodeJS.Signals): void {
  try {
    if (isRunning(target)) process.kill(target.pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** Kills one process alone, and gives those it left behind. It is stopped first, so that it starts no more unseen. */
export function killAlone(target: Process): Process[] {
  signal(target, "SIGSTOP");
  const left = descendantsOf(target);
  signal(target, "SIGKILL");
  return left;
}

export const residentMb = ({ pid }: Process): number =>
  Number(/VmRSS:\s*(\d+)/.exec(read(pid, "status"))?.[1] ?? 0) / 1024;

export const openFiles = ({ pid }: Process): number => readdirSync(`/proc/${pid}/fd`).length;

export const commandOf = ({ pid }: Process): string => read(pid, "cmdline").replaceAll("\0", " ").slice(0, 200);

/** Whether the condition came true in time. */
export async function eventually(condition: () => boolean | Promise<boolean>, withinMs = 30_000): Promise<boolean> {
  for (const end = performance.now() + withinMs; performance.now() < end; await sleep(50)) {
    if (await condition()) return true;
  }
  return false;
}
