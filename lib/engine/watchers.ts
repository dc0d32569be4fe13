import { MAX_TIMER_MS } from '../values/duration.js';
import type { Execution } from './execution.js';

type Watcher = (ended?: Execution) => void;

/** Those who wait for a run to leave this process. */
export class Watchers {
  private readonly byRun = new Map<string, Set<Watcher>>();

  /** Waits for a notice, the timeout or the signal. Gives the execution if it ended the run. */
  next(runId: string, timeout: number, signal?: AbortSignal): Promise<Execution | undefined> {
    const watchers = this.byRun.get(runId) ?? new Set();
    this.byRun.set(runId, watchers);
    return new Promise((resolve) => {
      const giveUp = () => watcher();
      const watcher: Watcher = (ended) => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', giveUp);
        watchers.delete(watcher);
        if (watchers.size === 0) this.byRun.delete(runId);
        resolve(ended);
      };
      const timer = setTimeout(giveUp, Math.min(Math.ceil(timeout), MAX_TIMER_MS));
      signal?.addEventListener('abort', giveUp);
      watchers.add(watcher);
    });
  }

  notify(runId: string, ended?: Execution): void {
    for (const watcher of this.byRun.get(runId) ?? []) watcher(ended);
  }

  notifyAll(): void {
    for (const runId of this.byRun.keys()) this.notify(runId);
  }
}
