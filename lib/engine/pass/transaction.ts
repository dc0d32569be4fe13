import { EngineError } from '../engine-error.js';
import type { StepContext } from '../step-options.js';
import type { Try } from './attempts.js';
import type { Ticket } from './journal.js';
import type { Slot } from './slot.js';

const MAX_INTERRUPTIONS = 100;

/** Attempts that commit the function's writes and the step's checkpoint together. */
export function transactionOf(
  slot: Slot,
  fn: (manager: unknown, step: StepContext) => unknown,
): Try {
  const { lease, journal } = slot.pass;
  let interruptions = 0;

  return async (attempt) => {
    let ticket: Ticket | undefined;
    const work = async (manager: unknown) => {
      const value = await attempt.outlast((step) => fn(manager, step));
      // An app's own transaction function may call this again after a rollback.
      ticket?.giveUp();
      ticket = journal.ticket(slot.entry(slot.completion(value)));
      return ticket.checkpoint;
    };
    // Whatever went wrong after the checkpoint was sent, the commit may have been made.
    const landed = async () => {
      const sent = ticket;
      return (
        sent !== undefined &&
        (await lease.read((store, fence) => store.wasCommitted(fence, sent.checkpoint))) === true
      );
    };

    const end = await lease.store
      .transaction(lease.fence, work)
      .catch((error: unknown) => ({ error }));
    if (end === 'fenced') return lease.lose();
    if (end === 'committed' || (await landed())) return ticket!.committed(slot.deliver);
    ticket?.giveUp();
    if (end !== 'interrupted') throw end.error;
    const postponed = ++interruptions < MAX_INTERRUPTIONS;
    const message = `The transaction of step '${slot.name}' kept losing its connection or meeting deadlocks.`;
    throw new EngineError('step_failed', message, { postponed });
  };
}
