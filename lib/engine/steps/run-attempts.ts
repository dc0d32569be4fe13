import { parseDuration } from '../../values/duration.js';
import { EngineError, resultLost } from '../engine-error.js';
import type { StepChange } from '../replay/checkpoint.journal.js';
import type { RetryOptions } from '../step-options.js';
import { RUN_TIMEOUT } from '../store/records.js';
import type { OpenStep } from './open-step.js';
import { StepAttempt, type StepFunction } from './step-attempt.js';
import { waitOf } from './wait-steps.js';

/** The pause before work that was postponed is tried again, unless its error gives one. */
export const POSTPONE_MS = 250;

/** Makes one attempt and records its result, or throws. */
export type AttemptFunction = (attempt: StepAttempt) => Promise<void>;

/** Performs a step that is a function. */
export function callFunction(step: OpenStep, fn: StepFunction, maxBytes?: number): Promise<void> {
  const call: StepFunction = step.options.atMostOnce
    ? (context) => context.begin().then(() => fn(context))
    : fn;
  return runAttempts(step, (attempt) =>
    attempt.race(call).then((value) => step.finish(completionOf(step, value, maxBytes))),
  );
}

function completionOf(step: OpenStep, value: unknown, maxBytes?: number): StepChange {
  try {
    return step.completion(value, maxBytes);
  } catch (error) {
    const isOnce = step.recorded?.status === 'running';
    throw isOnce && EngineError.is(error) ? resultLost(error.message) : error;
  }
}

/** Tries a step as its options say, with a durable pause between attempts. */
export async function runAttempts(step: OpenStep, tryOnce: AttemptFunction): Promise<void> {
  const { pass, recorded } = step;
  if (recorded?.status === 'running') return failUnknown(step);
  if (recorded?.failure) await pass.waits.until(waitOf(step));
  for (;;) {
    if (pass.lease.lapsed && !(await pass.lease.confirm())) return;
    if (!step.mayGoOn) return step.abandon();
    const attempt = new StepAttempt(step, ++step.attempts);
    pass.attempts.set(step.name, attempt);
    try {
      const work = () => tryOnce(attempt);
      return await (pass.options.observer?.attempt(pass.run, step.name, attempt.number, work) ??
        work());
    } catch (error) {
      pass.attempts.delete(step.name);
      if (pass.lease.closed || !(await recover(step, causeOf(error, attempt)))) return;
    } finally {
      pass.attempts.delete(step.name);
    }
  }
}

// What an aborted function throws is only the echo of its abort.
function causeOf(error: unknown, { reason }: StepAttempt): unknown {
  if (!EngineError.is(error)) return reason ?? error;
  // A tool's call knows whether it may have acted, but not why it was cancelled.
  const isTimedOut = reason?.code === RUN_TIMEOUT && error.code === 'cancelled';
  return isTimedOut ? new EngineError(reason.code, reason.message, error.traits) : error;
}

/** Gives true once it is time for another attempt. Otherwise the step has failed. */
async function recover(step: OpenStep, error: unknown): Promise<boolean> {
  const { pass } = step;
  const { retry } = step.options;
  const traits = EngineError.is(error) ? error.traits : {};
  if (traits.postponed) {
    step.attempts--;
    await pass.waits.until({ step, duration: traits.delay ?? POSTPONE_MS });
    return true;
  }
  if (traits.uncertain || traits.acted) step.detail.uncertain = true;
  const { failure, retryable } = await pass.failures.ofStep(step.name, error);
  const mayHaveActed = traits.uncertain && step.recorded?.status === 'running';
  const isWanted = !pass.hasOutcome || step.kind === 'undo';
  if (retryable && !mayHaveActed && isWanted && retry && step.attempts < retry.attempts) {
    const duration = Math.max(pauseAfter(step.attempts, retry), traits.delay ?? 0);
    await pass.waits.until({ step, duration, note: { failure } });
    return true;
  }
  // For a step that must not be repeated, a timeout is as a crash is: a retry must know.
  await step.failWith(
    mayHaveActed ? { ...failure, shown: { ...failure.shown, code: 'outcome_unknown' } } : failure,
  );
  return false;
}

/** How long to wait, in milliseconds, once that attempt has failed. */
export function pauseAfter(
  attempt: number,
  { delay = '1s', factor = 2, maxDelay }: RetryOptions,
): number {
  const first = parseDuration(delay);
  const longest =
    maxDelay === undefined ? Math.max(first, parseDuration('5m')) : parseDuration(maxDelay);
  return first && Math.round(Math.min(first * factor ** (attempt - 1), longest));
}

function failUnknown(step: OpenStep): Promise<void> {
  step.detail.uncertain = true;
  const message = `Step '${step.name}' was interrupted, and may or may not have taken effect. It must not be repeated blindly: have a person check.`;
  return step.fail(new EngineError('outcome_unknown', message));
}
