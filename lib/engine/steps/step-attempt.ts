import { parseDuration } from '../../values/duration.js';
import { EngineError } from '../engine-error.js';
import type { HostStepContext } from '../run-context.js';
import { totalUsage } from '../store/records.js';
import { AttemptContext } from './attempt-context.js';
import { Countdown } from './countdown.js';
import type { OpenStep } from './open-step.js';

/** The function of a step. */
export type StepFunction = (context: HostStepContext) => unknown;

/** One try at a step's function. */
export class StepAttempt {
  readonly startedAt = Date.now();
  /** Why it was aborted. */
  reason?: EngineError;
  private controller?: AbortController;
  private stopWaiting?: (error: EngineError) => void;
  private clock?: Countdown;

  constructor(
    private readonly step: OpenStep,
    readonly number: number,
  ) {}

  /** Gives what the function gives, but throws at its timeout without waiting for it. */
  race(fn: StepFunction): Promise<unknown> {
    return this.timed(true, () => {
      return new Promise((resolve, reject) => {
        this.stopWaiting = reject;
        void this.call(fn, resolve, reject);
      });
    });
  }

  /** The same, but it waits: a function that outlived its transaction would write outside it. */
  runToEnd(fn: StepFunction): Promise<unknown> {
    return this.timed(false, async () => {
      const value = await new Promise((resolve, reject) => void this.call(fn, resolve, reject));
      if (this.reason) throw this.reason;
      return value;
    });
  }

  /** Aborts its signal. A function that then throws may have acted, unless it is in a transaction. */
  interrupt(code: string, message: string): void {
    this.abort(new EngineError(code, message, { uncertain: this.stopWaiting !== undefined }));
  }

  private async call(
    fn: StepFunction,
    resolve: (value: unknown) => void,
    reject: (error: unknown) => void,
  ): Promise<void> {
    const { pass, name } = this.step;
    let shorten, stopWatching;
    try {
      const lengthening = pass.stalls.prepare(pass.run, name);
      shorten = lengthening && (await lengthening);
      stopWatching = pass.stalls.watch(pass.run, name);
      if (this.reason) throw this.reason;
      resolve(await fn(this.context()));
    } catch (error) {
      reject(error);
    } finally {
      shorten?.();
      stopWatching?.();
    }
  }

  private abort(reason: EngineError): void {
    this.reason ??= reason;
    this.controller?.abort(this.reason);
  }

  /** Stops waiting for a function that ignores its signal. */
  giveUp(): void {
    const message = `Step '${this.step.name}' did not stop when its run was cancelled or timed out.`;
    this.reason = new EngineError('outcome_unknown', message, { uncertain: true });
    this.stopWaiting?.(this.reason);
  }

  private timed(uncertain: boolean, work: () => Promise<unknown>): Promise<unknown> {
    const { name, options } = this.step;
    if (options.timeout === undefined) return work();
    const timeout = parseDuration(options.timeout);
    const clock = new Countdown(timeout, () => {
      const message = `Step '${name.trim()}' did not finish within ${timeout} ms.`;
      const error = new EngineError('step_timeout', message, { retryable: true, uncertain });
      this.stopWaiting?.(error);
      this.abort(error);
    });
    this.clock = clock;
    return work().finally(() => clock.cancel());
  }

  /** Aborts at its timeout, and when it is interrupted. */
  signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.reason) this.controller.abort(this.reason);
    return this.controller.signal;
  }

  idempotencyKey(): string {
    return this.step.key;
  }

  private context(): HostStepContext {
    const { detail } = this.step;
    return new AttemptContext(
      this,
      this.number,
      () => this.begin(),
      (usage) => void (detail.usage = totalUsage([detail.usage, usage])),
    );
  }

  private async begin(): Promise<void> {
    const { step } = this;
    const isMarked = () => step.recorded?.status === 'running';
    const mark = () => step.note({ status: 'running', attempts: this.number });
    // The timeout is the function's, so a slow database must not use it up.
    if (!this.reason && !isMarked()) await (this.clock?.pausedFor(mark) ?? mark());
    if (this.reason) throw this.reason;
    if (!isMarked()) throw new EngineError('lease_lost', 'The run has passed to another worker.');
  }
}
