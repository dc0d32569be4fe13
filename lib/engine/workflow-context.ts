import type { Serialized } from '../values/checkpoint.js';
import type { Principal } from '../values/principal.js';

/** What the function of a step is given. */
export interface StepContext {
  /**
   * 32 hexadecimal digits that are the same whenever this step of this run is tried. Pass it to
   * the service that the step calls, so that a repeat after a crash has no second effect.
   */
  readonly idempotencyKey: string;
  /** Which attempt this is, from 1. A crash does not use one up. */
  readonly attempt: number;
  /** Aborted when this process gives the run up, after which the step's result is discarded. */
  readonly signal: AbortSignal;
}

/** The options of one step. */
export interface StepOptions {
  /** Shows the step's result to the caller, in the run's `steps`. Off by default. */
  report?: boolean;
}

/**
 * What a workflow uses to make its work durable.
 *
 * A run is resumed by calling its method again from the top, with each finished step giving its
 * recorded result. So whatever has an effect or can vary (a query, a request, the time, a random
 * number) belongs inside a step.
 */
export interface WorkflowContext {
  /** The id of this run. */
  readonly runId: string;
  /** Who started the run. */
  readonly principal: Principal;
  /** The version that the workflow had when this run started. */
  readonly version: number;

  /**
   * Runs `fn` at least once, and records its outcome once, before the workflow goes on.
   *
   * The result comes back as plain data, and a failure as a plain `Error` with the original's
   * `name`, `message`, `code` and `status`: the same on the first pass as on replay. Steps may run
   * in parallel, and they replay in the order in which they completed. A run ends only when the
   * steps that it began have finished, the losers of a `Promise.race` included.
   *
   * @param name Finds the step's checkpoint, so using it twice in a run fails the run. Up to 200
   * characters; in a loop, add the item's id.
   * @example
   * const label = await wf.step('label', ({ idempotencyKey }) => carrier.buy(dto, idempotencyKey));
   */
  step<T>(
    name: string,
    fn: (step: StepContext) => T,
    options?: StepOptions,
  ): Promise<Serialized<Awaited<T>>>;
}
