import { type Limits, ToolError } from "@spangate/core";

const QUEUED_PER_WORKER = 64;
/** The part of the pool, and of the queue, that no one caller can take. */
const KEPT_FOR_OTHERS = 1 / 4;

/** The right to run one program. */
export interface Slot {
  /** Gives the place up while a person is asked. Throws if too many runs wait like this. */
  pause(): void;
  /** Takes the place back at once, even in a full pool: a person has answered, and the run has its worker. */
  resume(): void;
  free(): void;
}

export interface Slots {
  /** A slot, if this caller can have one without waiting. */
  tryTake(caller: string): Slot | undefined;
  take(caller: string, signal: AbortSignal, mostWaitMs: number): Promise<Slot>;
  stats(): { running: number; queued: number; paused: number };
}

interface Share {
  running: number;
  readonly queue: Set<() => void>;
}

const shareOf = (total: number): number => Math.max(Math.floor(total * (1 - KEPT_FOR_OTHERS)), 1);

/** Decides who runs next: of the callers that wait, the one with the fewest runs going, and of equals each in turn. */
export function createSlots({ programWorkers, pausedRuns }: Limits): Slots {
  const shares = new Map<string, Share>();
  const mostQueued = programWorkers * QUEUED_PER_WORKER;
  const counts = { running: 0, queued: 0, paused: 0 };

  const hasRoom = (share: Share | undefined): boolean =>
    counts.running < programWorkers && (share?.running ?? 0) < shareOf(programWorkers);

  /** Also sends the caller to the back of the line. */
  function update(caller: string, change: (share: Share) => void): void {
    const share = shares.get(caller) ?? { running: 0, queue: new Set() };
    change(share);
    shares.delete(caller);
    if (share.running > 0 || share.queue.size > 0) shares.set(caller, share);
  }

  function count(caller: string, by: 1 | -1): void {
    counts.running += by;
    update(caller, (share) => {
      share.running += by;
    });
    if (by < 0 && counts.queued > 0) admitNext();
  }

  function admitNext(): void {
    let next: Share | undefined;
    for (const share of shares.values()) {
      if (share.queue.size > 0 && hasRoom(share) && share.running < (next?.running ?? Infinity)) next = share;
    }
    next?.queue.values().next().value?.();
  }

  function occupy(caller: string): Slot {
    let state: "running" | "paused" | "freed" = "running";
    count(caller, 1);
    return {
      pause() {
        if (state !== "running") return;
        if (counts.paused >= pausedRuns) {
          throw new ToolError(
            "limit",
            `${pausedRuns} runs are waiting for approval already (limits.pausedRuns).`,
            "Answer those first, then run this again.",
          );
        }
        state = "paused";
        counts.paused++;
        count(caller, -1);
      },
      resume() {
        if (state !== "paused") return;
        state = "running";
        counts.paused--;
        count(caller, 1);
      },
      free() {
        if (state === "paused") counts.paused--;
        if (state === "running") count(caller, -1);
        state = "freed";
      },
    };
  }

  const busy = (why: string): ToolError =>
    new ToolError(
      "unavailable",
      `${why} (limits.programWorkers is ${programWorkers}).`,
      "Nothing ran. Try again shortly.",
    );

  return {
    tryTake: (caller) => (hasRoom(shares.get(caller)) ? occupy(caller) : undefined),
    take: (caller, signal, mostWaitMs) =>
      new Promise((resolve, reject) => {
        if (counts.queued >= mostQueued || (shares.get(caller)?.queue.size ?? 0) >= shareOf(mostQueued)) {
          throw busy("Too many programs are waiting to run");
        }
        const leave = (then: () => void) => (): void => {
          clearTimeout(timer);
          signal.removeEventListener("abort", cancel);
          counts.queued--;
          update(caller, ({ queue }) => queue.delete(admit));
          then();
        };
        const admit = leave(() => resolve(occupy(caller)));
        const cancel = leave(() => reject(new ToolError("cancelled", "The run was cancelled before it started.")));
        const expire = leave(() => reject(busy(`No worker came free in ${mostWaitMs} ms`)));
        const timer = setTimeout(expire, mostWaitMs);
        signal.addEventListener("abort", cancel);
        counts.queued++;
        if (shares.has(caller)) shares.get(caller)?.queue.add(admit);
        else update(caller, ({ queue }) => queue.add(admit));
      }),
    stats: () => ({ ...counts }),
  };
}
