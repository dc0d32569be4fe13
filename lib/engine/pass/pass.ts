import type { Lease } from '../lease.js';
import type { EngineOptions } from '../options.js';
import type { RunRecord } from '../records.js';
import type { Activity } from './activity.js';
import type { Failures } from './failures.js';
import type { Journal } from './journal.js';
import type { StepAttempt } from './step-attempt.js';
import type { Waits } from './waits.js';

/** What the steps of one pass over a run share. */
export interface Pass {
  readonly run: RunRecord;
  readonly options: EngineOptions;
  readonly lease: Lease;
  readonly journal: Journal;
  readonly failures: Failures;
  readonly activity: Activity;
  readonly waits: Waits;
  /** The attempts in flight, by the names of their steps. */
  readonly attempts: Map<string, StepAttempt>;
  /** The run's outcome is settled, so nothing but an undo may begin. */
  readonly closing: boolean;
  /** This process is giving the run up, so nothing may begin. */
  readonly leaving: boolean;
  /** Notes that the method has asked for a step that it will not get in this pass. */
  block(): void;
  /** Fails the run, whatever the method does with the error. */
  fail(error: unknown): void;
  /** Asks a run to stop, and gives whether it had not ended yet. */
  cancelRun(runId: string): Promise<boolean>;
  /** Has a failed or cancelled run go on. */
  retryRun(runId: string): Promise<void>;
}
