import { AsyncResource } from 'node:async_hooks';

interface Turn {
  ordinal: number;
  deliver?: () => void;
}

/**
 * Hands outcomes to a workflow's code in the order of their ordinals, one per turn of the event
 * loop. The code has then reacted fully to one before it sees the next, so that a race is decided
 * by that order alone, on the first pass as on replay.
 */
export class DeliveryQueue {
  private readonly turns: Turn[] = [];
  private scheduled?: NodeJS.Immediate;
  private stopped = false;

  /** `onStrayRejection` hears of a promise that the code, in reacting, rejects with no handler yet. */
  constructor(private readonly onStrayRejection: (error: unknown) => void) {}

  /** Takes a place, which holds back all later ones until the returned function fills it. */
  reserve(ordinal: number): (deliver: () => void) => void {
    const turn: Turn = { ordinal };
    const before = this.turns.findLastIndex((other) => other.ordinal <= ordinal);
    this.turns.splice(before + 1, 0, turn);
    return (deliver) => {
      turn.deliver = deliver;
      this.schedule();
    };
  }

  /** Delivers nothing more. */
  stop(): void {
    this.stopped = true;
    clearImmediate(this.scheduled);
  }

  private schedule(): void {
    if (this.stopped || this.scheduled || !this.turns[0]?.deliver) return;
    this.scheduled = setImmediate(() => {
      this.scheduled = undefined;
      process.on('unhandledRejection', this.onStrayRejection);
      if (this.turns[0]?.deliver) this.turns.shift()?.deliver?.();
      this.schedule();
    });
    // Node reports rejections between these two callbacks, so the listener hears none of the app's.
    // Without it, a helper that fails before it is awaited would end the process on every replay.
    setImmediate(() => process.off('unhandledRejection', this.onStrayRejection));
  }
}

/** Calls `method` in the turn that `defer` gives it, but in the caller's asynchronous context. */
export function callInTurn<T>(
  method: () => Promise<T>,
  defer: (action: () => void) => void,
): Promise<T> {
  const scope = new AsyncResource('WorkflowMethod');
  return new Promise((resolve) =>
    defer(() => resolve(scope.runInAsyncScope(async () => method()))),
  );
}
