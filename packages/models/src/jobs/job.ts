import type { Caller, ErrorBody } from "@spangate/core";
import type { Store } from "@spangate/store";

export type StateDb = Store["state"];

export const jobStatuses = ["pending", "running", "complete", "failed", "cancelled"] as const;
export type JobStatus = (typeof jobStatuses)[number];

export interface Job {
  readonly id: string;
  readonly kind: string;
  readonly status: JobStatus;
  readonly result: unknown;
  readonly error: ErrorBody | null;
  readonly created_at: string;
  readonly started_at: string | null;
  readonly finished_at: string | null;
}

export interface NewJob {
  readonly kind: string;
  /** Plain JSON. */
  readonly input: unknown;
  /** The job's owner, whose rights it runs with. */
  readonly caller: Caller;
  /** Only a process that has all of these takes the job. */
  readonly providers?: readonly string[];
}

export interface RunningJob<Input> {
  readonly id: string;
  readonly input: Input;
  readonly caller: Caller;
  /** Aborts when the job is cancelled, when the process stops, and when another process has taken the job over. */
  readonly signal: AbortSignal;
  /** Whether an earlier try was interrupted, so that some of the work may be done already. */
  readonly resumed: boolean;
  /** Does the work once for this job and key: a resumed job gets the stored value, which must be plain JSON. */
  step<Value>(key: string, work: () => Promise<Value>): Promise<Value>;
}

/** A caller with the rights that it has now, or undefined once it is revoked. */
export type CurrentCaller = (caller: Caller) => Promise<Caller | undefined>;

export interface JobKind<Input = unknown> {
  readonly name: string;
  /** Gives the job's result, or throws to fail it. An interrupted job runs again from the start. */
  run(job: RunningJob<Input>): Promise<unknown>;
  /** How many one process runs at once. */
  readonly mostRunning?: number;
  /** Runs in the transaction that fails or cancels the job, also when `run` never saw that happen. */
  failed?(transaction: StateDb, id: string, error: ErrorBody): Promise<void>;
  /** Removes what finished jobs of this kind left and is no longer wanted. Several processes may call it at once. */
  tidy?(): Promise<void>;
  /** Adds, with `insertJob`, the jobs whose time has come. Several processes may call it at once. */
  fireSchedules?(now: Date, currentCaller: CurrentCaller): Promise<void>;
}
