import type { Serialized } from '../values/checkpoint.js';
import type { Duration } from '../values/duration.js';

/** What the function of a step is given. */
export interface StepContext {
  /**
   * 32 hexadecimal digits that are the same for every attempt at this step, and change once it has
   * been undone. Pass it to the service that the step calls, so that a repeat has no second effect.
   */
  readonly idempotencyKey: string;
  /** Which attempt this is, from 1. A crash does not use one up. */
  readonly attempt: number;
  /** Aborted at the step's timeout, when the run is cancelled, or when this process gives it up. */
  readonly signal: AbortSignal;
}

/** How a step that throws is tried again. A 4xx `HttpException` is not, but for 408 and 429. */
export interface RetryOptions {
  /** How many attempts in all. */
  attempts: number;
  /** The pause after the first attempt. Default `'1s'`. */
  delay?: Duration;
  /** What each later pause is multiplied by. Default 2. */
  factor?: number;
  /** The longest pause. Default `'5m'`, or `delay` if that is longer. */
  maxDelay?: Duration;
}

/** What every kind of step takes. */
export interface RenameOptions {
  /**
   * The name that the step had before, or several, oldest first. A run that has taken the step
   * does not repeat it, and keeps showing the old name. No other step may use that name.
   */
  formerly?: string | readonly string[];
}

/** The options of one step, whose function gives `T`. */
export interface StepOptions<T = unknown> extends RenameOptions {
  /** One attempt by default. */
  retry?: RetryOptions;
  /** How long one attempt may take, up to 24 days. A step that timed out may have acted, and is not undone. */
  timeout?: Duration;
  /** Reverses the step if the run later fails or is cancelled. It has the step's retry and timeout. */
  undo?(this: void, result: Serialized<Awaited<T>>, step: StepContext): unknown;
  /** Shows the step's result to the caller, in the run's `steps`. */
  report?: boolean;
  /** If it fails it gives `undefined`, and the run goes on to end as `partial`. */
  optional?: boolean;
  /** After a crash it fails with the code `outcome_unknown`, instead of running again. */
  atMostOnce?: boolean;
}

/** The options of `wf.event`. */
export interface EventOptions<Name extends string = string> extends RenameOptions {
  /** The events to wait for. Default: the one that has the step's name. */
  on?: Name | readonly Name[];
  /** After this long the wait throws `WaitTimeoutError`. */
  timeout?: Duration;
}
