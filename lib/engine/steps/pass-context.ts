import type { Principal } from '../../values/principal.js';
import type { EngineOptions } from '../options.js';
import type { FailureTranslator } from '../replay/failure.translator.js';
import type { ReplayContext } from '../replay/replay-context.js';
import type { Checkpoint, RunRecord } from '../store/records.js';
import type { WaitTracker } from '../waits/wait.tracker.js';

/** An attempt, as its pass sees it. */
export interface AttemptInFlight {
  readonly number: number;
  readonly startedAt: number;
  interrupt(code: string, message: string): void;
  giveUp(): void;
}

/** What a run may do to its children. */
export interface ChildControl {
  /** Asks a run to stop, and gives whether it had not ended yet. */
  cancel(runId: string): Promise<boolean>;
  /** Has a failed or cancelled run go on. */
  retry(runId: string, principal: Principal): Promise<void>;
}

/** Calls the functions of steps, and deals with those that block the process. */
export interface StallWatch {
  /** For a step that has stalled before, lengthens the leases until the function that it gives is called. */
  prepare(run: RunRecord, step: string): Promise<() => void> | undefined;
  /** Counts a step as in flight, until the function that this gives is called. */
  watch(run: RunRecord, step: string): () => void;
}

/** Follows a replay, and says when a step that the run has not recorded may begin. */
export interface StepGuard {
  noteRequest(name: string): void;
  noteDelivery(checkpoint: Checkpoint): void;
  /** Calls `begin` once the step has been judged. If the run is then held, the step may not go on. */
  admit(step: NewStep, begin: () => void): void;
}

/** A step that has no row yet. */
export interface NewStep extends Pick<Checkpoint, 'name' | 'detail'> {
  readonly mayGoOn: boolean;
}

/** What the steps of one pass over a run share. */
export interface PassContext extends ReplayContext {
  readonly options: EngineOptions;
  readonly failures: FailureTranslator;
  readonly waits: WaitTracker;
  readonly stalls: StallWatch;
  readonly guard: StepGuard;
  readonly children: ChildControl;
  /** By the names of their steps. */
  readonly attempts: Map<string, AttemptInFlight>;
  /** This process is giving the run up, so nothing may begin. */
  readonly isLeaving: boolean;
  /** Fails the run, whatever the method does with the error. */
  fail(error: unknown): void;
}
