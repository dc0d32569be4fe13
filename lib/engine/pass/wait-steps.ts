import { decodeValue } from '../../values/checkpoint.js';
import { type Duration, parseDuration } from '../../values/duration.js';
import { EngineError, waitTimeout } from '../engine-error.js';
import type { StepFailure } from '../records.js';
import type { Ask } from '../run-context.js';
import type { Slot } from './slot.js';
import type { Wait } from './waits.js';

/** A step's wait, with the deadline that it had before, if it has waited before. */
export function waitOf(slot: Slot, duration?: Duration): Wait {
  const { recorded } = slot;
  const milliseconds = duration === undefined ? undefined : parseDuration(duration);
  return {
    slot,
    wakeAt: recorded?.wakeAt,
    duration: milliseconds,
    note: { failure: recorded?.failure },
  };
}

/** A durable timer. */
export async function sleep(slot: Slot, duration: Duration): Promise<void> {
  await slot.pass.waits.until(waitOf(slot, duration));
  await slot.finish(slot.completion(undefined));
}

/** Takes the first of some events. */
export async function awaitEvent(slot: Slot, events: string[], timeout?: Duration): Promise<void> {
  slot.detail.events = events;
  const { event } = await slot.pass.waits.until({ ...waitOf(slot, timeout), events });
  if (!event) throw waitTimeout(slot.name);
  slot.detail.consumed = event.number;
  const value = { event: event.name, payload: decodeValue(event.payload) };
  await slot.finish(slot.completion(value, Infinity));
}

/** Asks a question until an answer is accepted. */
export async function awaitAnswer(slot: Slot, ask: Ask): Promise<void> {
  const { waits, lease, failures } = slot.pass;
  slot.detail.question ??= ask.question(slot.key);
  slot.detail.inbox = ask.inbox;
  if (ask.isSingleUse) slot.detail.singleUse = true;
  let failure: StepFailure | undefined = slot.recorded?.failure;
  for (;;) {
    const { answer } = await waits.until({
      ...waitOf(slot, ask.timeout),
      note: { failure },
      answer: true,
    });
    if (answer === undefined) throw waitTimeout(slot.name);
    const verdict = await ask.accept(decodeValue(answer));
    if ('value' in verdict) return slot.finish(slot.completion(verdict.value, Infinity));
    ({ failure } = await failures.ofStep(slot.name, new EngineError('invalid', verdict.refused)));
    await lease.read(async (store, fence) =>
      store.dropAnswer(fence, slot.name, answer).then(() => true),
    );
  }
}
