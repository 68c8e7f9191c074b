/** A worker's one argument, as JSON. */
export interface WorkerSettings {
  readonly heapMb: number;
  readonly resultBytes: number;
  readonly serverPid: number;
}

/** Places in the integers that a worker shares with its watchdog. */
export const RUNNING = 0;
/** Counts the guest's tasks, and is odd during one. */
export const TASK = 1;
export const DEMOTED = 2;

export interface WatchdogData {
  readonly shared: Int32Array;
  readonly mostRssBytes: number;
  readonly serverPid: number;
}
