import { parseDuration } from '../../values/duration.js';
import { EngineError } from '../engine-error.js';
import type { StepFailure } from '../records.js';
import type { RetryOptions } from '../step-options.js';
import type { Slot } from './slot.js';
import { StepAttempt } from './step-attempt.js';

const POSTPONE_MS = 250;

/** Makes one attempt and records its result, or throws. */
export type Try = (attempt: StepAttempt) => Promise<void>;

/** Tries a step as its options say, with a durable pause between attempts. */
export async function runAttempts(slot: Slot, tryOnce: Try): Promise<void> {
  const { pass, recorded } = slot;
  if (recorded?.status === 'running') return failUnknown(slot);
  if (recorded?.failure) await backOff(slot, recorded.failure, { wakeAt: recorded.wakeAt });
  for (;;) {
    if (pass.lease.lapsed && !(await pass.lease.confirm())) return;
    if (!slot.mayGoOn) return slot.abandon();
    const attempt = new StepAttempt(slot, ++slot.attempts);
    pass.attempts.set(slot.name, attempt);
    try {
      const work = () => tryOnce(attempt);
      return await (pass.options.observer?.attempt(pass.run, slot.name, attempt.number, work) ??
        work());
    } catch (error) {
      pass.attempts.delete(slot.name);
      if (pass.lease.closed || !(await recover(slot, causeOf(error, attempt)))) return;
    } finally {
      pass.attempts.delete(slot.name);
    }
  }
}

// What an aborted function throws is only the echo of its abort.
function causeOf(error: unknown, { reason }: StepAttempt): unknown {
  return EngineError.is(error) ? error : (reason ?? error);
}

/** Gives true once it is time for another attempt. Otherwise the step has failed. */
async function recover(slot: Slot, error: unknown): Promise<boolean> {
  const { pass, options } = slot;
  const traits = EngineError.is(error) ? error.traits : {};
  if (traits.postponed) {
    slot.attempts--;
    await pass.waits.until({ slot, duration: traits.delay ?? POSTPONE_MS });
    return true;
  }
  if (traits.uncertain) slot.detail.uncertain = true;
  const { failure, retryable } = await pass.failures.ofStep(slot.name, error);
  const mayHaveActed = traits.uncertain && slot.recorded?.status === 'running';
  const isWanted = !pass.closing || slot.kind === 'undo';
  if (
    retryable &&
    !mayHaveActed &&
    isWanted &&
    options.retry &&
    slot.attempts < options.retry.attempts
  ) {
    const duration = Math.max(pauseAfter(slot.attempts, options.retry), traits.delay ?? 0);
    await backOff(slot, failure, { duration });
    return true;
  }
  // For a step that must not be repeated, a timeout is as a crash is: a retry must know.
  await slot.failWith(
    mayHaveActed ? { ...failure, shown: { ...failure.shown, code: 'outcome_unknown' } } : failure,
  );
  return false;
}

function backOff(slot: Slot, failure: StepFailure, time: { duration?: number; wakeAt?: number }) {
  return slot.pass.waits.until({ slot, ...time, note: { failure } });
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

function failUnknown(slot: Slot): Promise<void> {
  slot.detail.uncertain = true;
  const message = `Step '${slot.name}' was interrupted, and may or may not have taken effect. It must not be repeated blindly: have a person check.`;
  return slot.fail(new EngineError('outcome_unknown', message));
}
