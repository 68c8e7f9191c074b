/** A run's allowance of time. It stops while the run waits on something that is not its doing, and does no work. */
export interface Clock {
  /** Counts the reasons to stop the clock. */
  excuse(by: 1 | -1): void;
  /** Counts the run's workers that are computing, any of which keeps the clock going. */
  work(by: 1 | -1): void;
  end(): void;
}

/** The clock is made with one excuse: the wait for a worker. */
export function createClock(allowedMs: number, onExpiry: () => void): Clock {
  let leftMs = allowedMs;
  let excuses = 1;
  let workers = 0;
  let ended = false;
  let going: { readonly since: number; readonly timer: NodeJS.Timeout } | undefined;

  function update(): void {
    const shouldGo = !ended && (excuses === 0 || workers > 0);
    if (shouldGo && !going) {
      going = { since: performance.now(), timer: setTimeout(onExpiry, Math.ceil(leftMs)) };
    } else if (!shouldGo && going) {
      clearTimeout(going.timer);
      leftMs -= performance.now() - going.since;
      going = undefined;
      // Bursts of work that are each too short for the timer still add up.
      if (leftMs <= 0 && !ended) onExpiry();
    }
  }

  return {
    excuse(by) {
      excuses += by;
      update();
    },
    work(by) {
      workers += by;
      update();
    },
    end() {
      ended = true;
      update();
    },
  };
}
