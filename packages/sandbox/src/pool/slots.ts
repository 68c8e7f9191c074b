import { type Limits, ToolError } from "@spangate/core";

const QUEUED_PER_WORKER = 64;
/** The part of the pool, and of the queue, that no one caller can take. */
const KEPT_FOR_OTHERS = 1 / 4;

/** The right to run one program. */
export interface Slot {
  /** Whether the place was lent, and its caller still has no room of its own. */
  isOverShare(): boolean;
  /** Gives the place up while a person is asked. Throws if too many runs wait like this. */
  pause(): void;
  /** Takes the place back at once, even in a full pool: a person has answered, and the run has its worker. */
  resume(): void;
  free(): void;
}

export interface Slots {
  /** A slot, if this caller can have one without waiting. */
  tryTake(caller: string): Slot | undefined;
  /** With `mayBorrow`, a caller that has its whole share may be lent half of the room that is kept for others. */
  take(caller: string, signal: AbortSignal, mostWaitMs: number, mayBorrow?: boolean): Promise<Slot>;
  stats(): { running: number; queued: number; paused: number };
}

type Admit = (lent: boolean) => void;

interface Share {
  /** Not counting lent places, or the newest runs would keep the oldest from ever having a turn. */
  running: number;
  /** The function that admits each waiting run, and whether that run may borrow. */
  readonly queue: Map<Admit, boolean>;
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
    const share = shares.get(caller) ?? { running: 0, queue: new Map() };
    change(share);
    shares.delete(caller);
    if (share.running > 0 || share.queue.size > 0) shares.set(caller, share);
  }

  function count(caller: string, lent: boolean, by: 1 | -1): void {
    counts.running += by;
    update(caller, (share) => {
      if (!lent) share.running += by;
    });
    if (by < 0 && counts.queued > 0) admitNext();
  }

  function admitNext(): void {
    let next: Share | undefined;
    for (const share of shares.values()) {
      if (share.queue.size > 0 && hasRoom(share) && share.running < (next?.running ?? Infinity)) next = share;
    }
    if (next) next.queue.keys().next().value?.(false);
    else borrower()?.(true);
  }

  /** The newest, since the runs that have waited longest are likely to be more of those that fill the share. */
  function borrower(): Admit | undefined {
    if (counts.running >= Math.floor((programWorkers + shareOf(programWorkers)) / 2)) return undefined;
    return [...shares.values()].flatMap(({ queue }) => [...queue]).findLast(([, mayBorrow]) => mayBorrow)?.[0];
  }

  function occupy(caller: string, lent: boolean): Slot {
    let state: "running" | "paused" | "freed" = "running";
    count(caller, lent, 1);
    return {
      isOverShare: () => lent && (shares.get(caller)?.running ?? 0) >= shareOf(programWorkers),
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
        count(caller, lent, -1);
      },
      resume() {
        if (state !== "paused") return;
        state = "running";
        counts.paused--;
        count(caller, lent, 1);
      },
      free() {
        if (state === "paused") counts.paused--;
        if (state === "running") count(caller, lent, -1);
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
    tryTake: (caller) => (hasRoom(shares.get(caller)) ? occupy(caller, false) : undefined),
    take: (caller, signal, mostWaitMs, mayBorrow = false) =>
      new Promise((resolve, reject) => {
        if (counts.queued >= mostQueued || (shares.get(caller)?.queue.size ?? 0) >= shareOf(mostQueued)) {
          throw busy("Too many programs are waiting to run");
        }
        function leave(): void {
          clearTimeout(timer);
          signal.removeEventListener("abort", cancel);
          counts.queued--;
          update(caller, ({ queue }) => queue.delete(admit));
        }
        function admit(lent: boolean): void {
          leave();
          resolve(occupy(caller, lent));
        }
        function refuse(error: ToolError): void {
          leave();
          reject(error);
        }
        const cancel = (): void => refuse(new ToolError("cancelled", "The run was cancelled before it started."));
        const expire = (): void => refuse(busy(`No worker came free in ${mostWaitMs} ms`));
        const timer = setTimeout(expire, mostWaitMs);
        signal.addEventListener("abort", cancel);
        counts.queued++;
        if (shares.has(caller)) shares.get(caller)?.queue.set(admit, mayBorrow);
        else update(caller, ({ queue }) => queue.set(admit, mayBorrow));
        admitNext();
      }),
    stats: () => ({ ...counts }),
  };
}
