const TICK_MS = 500;
/** A tick that is later than this was held up by sleep, or by the process being stopped. */
const GAP_MS = 2000;
/** A longer time than a timer can hold would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

// These belong to the process, which sleeps as a whole.
let lastTick: number | undefined;
let asleepMs = 0;

/** A monotonic clock that stands still during sleep. The system's own does so only on some systems. */
function awakeNow(): number {
  const now = performance.now();
  if (lastTick === undefined) setInterval(awakeNow, TICK_MS).unref();
  else if (now - lastTick > GAP_MS) asleepMs += now - lastTick;
  lastTick = now;
  return now - asleepMs;
}

/** `AbortSignal.timeout`, but time asleep does not count. */
export function awakeTimeout(ms: number): AbortSignal {
  const controller = new AbortController();
  const due = awakeNow() + ms;
  const wait = (leftMs: number): void => void setTimeout(check, Math.min(leftMs, LONGEST_TIMER_MS)).unref();
  function check(): void {
    const leftMs = due - awakeNow();
    if (leftMs > 0) wait(leftMs);
    else controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  }
  wait(ms);
  return controller.signal;
}
