/** A worker's one argument, as JSON. */
export interface WorkerSettings {
  readonly heapMb: number;
  readonly resultBytes: number;
  readonly serverPid: number;
}

// Places in the integers that a worker shares with its watchdog.
/** The number of the run in progress, or 0. */
export const RUN = 0;
/** 1 unless the program is waiting for the server. */
export const COMPUTING = 1;
export const DEMOTED = 2;

export interface WatchdogData {
  readonly shared: Int32Array;
  readonly mostRssBytes: number;
  readonly serverPid: number;
}
