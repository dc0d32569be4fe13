import type { Execution, Exit } from '../pass/execution.js';
import type { RunRecord } from '../records.js';
import type { LeaseTerms } from '../store.js';

/** Stores a new run, under a lease if given one. Gives the earlier run that had its key. */
export type Create = (lease?: LeaseTerms) => Promise<RunRecord | undefined>;

/** Decides when a worker claims which runs. It hears of each change once that is committed. */
export interface Dispatcher {
  /** Set if other processes' changes are announced: how long a waiter may go without a read. */
  readonly recheck?: number;
  start(): void;
  /** Has a new run stored and, in time, executed. */
  admit(run: RunRecord, create: Create): Promise<RunRecord | undefined>;
  /** A run has had a signal. `execution` is given if it executes here. */
  signalled(runId: string, execution?: Execution): void;
  /** A step of a run that executes here has changed. */
  stepped?(runId: string): void;
  retired(execution: Execution, exit: Exit): void;
  /** The worker holds a lease that it cannot use. */
  declined?(): void;
  /** The worker has given such leases back. */
  released?(runIds: string[]): Promise<void>;
  /** Resolves when it will claim no more. */
  stop(): Promise<void>;
  /** Resolves when it has passed on the runs that the stopped worker let go. */
  settle?(): Promise<void>;
}
