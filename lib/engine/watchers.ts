import { MAX_TIMER_MS } from '../values/duration.js';
import type { Execution } from './pass/execution.js';

interface Watcher {
  /** Whether it wants to hear of each step too. */
  steps?: boolean;
  wake(ended?: Execution): void;
}

/** Those who wait for a change in a run that this process makes or hears of. */
export class Watchers {
  private readonly byRun = new Map<string, Set<Watcher>>();

  /** Waits for a notice, the timeout or the signal. Gives the execution if it ended the run. */
  next(
    runId: string,
    timeout: number,
    { signal, steps }: { signal?: AbortSignal; steps?: boolean } = {},
  ): Promise<Execution | undefined> {
    return new Promise((resolve) => {
      const giveUp = () => watcher.wake();
      const watcher: Watcher = {
        steps,
        wake: (ended) => {
          clearTimeout(timer);
          signal?.removeEventListener('abort', giveUp);
          remove();
          resolve(ended);
        },
      };
      const timer = setTimeout(giveUp, Math.min(Math.ceil(timeout), MAX_TIMER_MS));
      signal?.addEventListener('abort', giveUp);
      const remove = this.add(runId, watcher);
    });
  }

  /** Wakes a watcher at every notice, until the function that this gives is called. */
  add(runId: string, watcher: Watcher): () => void {
    const watchers = this.byRun.get(runId) ?? new Set();
    this.byRun.set(runId, watchers.add(watcher));
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.byRun.delete(runId);
    };
  }

  /** The run has come to this process, or left it. */
  notify(runId: string, ended?: Execution): void {
    for (const watcher of this.byRun.get(runId) ?? []) watcher.wake(ended);
  }

  /** One of its steps has changed. */
  notifyStep(runId: string): void {
    for (const watcher of this.byRun.get(runId) ?? []) if (watcher.steps) watcher.wake();
  }

  notifyAll(): void {
    for (const runId of this.byRun.keys()) this.notify(runId);
  }
}
