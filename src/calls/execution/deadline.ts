import { MAX_TIMER_MS } from '../../../lib/values/duration.js';
import { ANSWER_MS } from '../../storage/index.js';
import { Refusal } from '../refusal.js';

/** A call's time, which also ends when its caller cancels it. */
export class Deadline {
  /** Made on first use, as a signal is costly and most calls need none. */
  private controller?: AbortController;
  private openQuestions = 0;
  private askedAt = -Infinity;
  private answeredAt = -Infinity;
  private timer?: NodeJS.Timeout;
  private stopWaiting?: () => void;
  /** Whether its time was cut short by `giveUp`. */
  isGivenUp = false;

  constructor(
    readonly timeout: number,
    { signal, onCancel }: { signal?: AbortSignal; onCancel?: (listener: () => void) => void },
  ) {
    const cancel = () => this.abort(new Refusal('cancelled', 'The call was cancelled.'));
    if (signal?.aborted) cancel();
    else signal?.addEventListener('abort', cancel, { once: true });
    onCancel?.(cancel);
  }

  get signal(): AbortSignal {
    return (this.controller ??= new AbortController()).signal;
  }

  /** Why the call was given up, if it was. */
  get reason(): unknown {
    return this.controller?.signal.reason;
  }

  abort(reason: Refusal): void {
    (this.controller ??= new AbortController()).abort(reason);
  }

  /** Throws once the call has been given up, so that nothing begins after its caller has been told. */
  check(): void {
    this.controller?.signal.throwIfAborted();
  }

  /** What `work` gives, or nothing if the time runs out first. */
  race<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const wait = (left: number) => {
        if (left <= 0) return resolve(undefined);
        this.timer = setTimeout(() => wait(this.timeLeft()), Math.min(left, MAX_TIMER_MS));
      };
      this.stopWaiting = () => resolve(undefined);
      wait(this.timeout);
      const stop = () => clearTimeout(this.timer);
      work.then(stop, stop);
      work.then(resolve, reject);
    });
  }

  /** Makes the time run out now. */
  giveUp(): void {
    this.isGivenUp = true;
    clearTimeout(this.timer);
    this.stopWaiting?.();
  }

  /** The time that a person takes to answer is not the tool's: its own starts anew with the answer. */
  async pauseFor<T>(answer: Promise<T>): Promise<T> {
    this.openQuestions++;
    this.askedAt = performance.now();
    try {
      return await answer;
    } finally {
      this.openQuestions--;
      this.answeredAt = performance.now();
    }
  }

  private timeLeft(): number {
    const now = performance.now();
    if (this.openQuestions === 0) return this.answeredAt + this.timeout - now;
    return Math.min(this.timeout, this.askedAt + ANSWER_MS - now);
  }
}
