import { setTimeout as setWorkerTimeout } from 'worker-timers';

/** A blocked worker never answers, and the library would keep every callback. */
const MAX_PENDING = 100;

let pending = 0;

/**
 * Resolves after `ms`, also in a hidden tab, where browsers throttle the
 * page's timers but not a Web Worker's.
 *
 * A Content-Security-Policy can block the worker, so a page timer runs too.
 * Call this after a request, not from a timer: Chrome throttles chained timers
 * to one a minute, and others only to one a second.
 */
export function sleep(ms: number): Promise<void> {
  return new Promise(resolve => {
    setTimeout(resolve, ms);
    if (pending < MAX_PENDING) {
      pending++;
      try {
        setWorkerTimeout(() => {
          pending--;
          resolve();
        }, ms);
      } catch {
        // Some browsers throw when the worker is blocked.
      }
    }
  });
}
