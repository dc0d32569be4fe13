import type { Checkpoint, RunEnd, RunHistory, RunRecord } from './records.js';

/** Proof of one claim on one run. A write that carries an older one is refused. */
export interface Fence {
  runId: string;
  token: string;
}

/** The lease to give: its token, and its length in milliseconds on the store's clock. */
export interface LeaseTerms {
  token: string;
  duration: number;
}

/** A run to be stored. */
export interface NewRun {
  run: RunRecord;
  /** At most one run has a given key. */
  startKey?: string;
  /** Given when the starter executes the run itself. Otherwise it is due at once. */
  lease?: LeaseTerms;
}

/** Which due runs a worker wants. */
export interface ClaimRequest {
  /** Each workflow with the highest version that the worker can execute. */
  workflows: { name: string; version: number }[];
  limit: number;
  lease: LeaseTerms;
}

/**
 * Where runs last. A write has been committed when its promise resolves. One that rejects may have
 * been committed too, so each is safe to repeat.
 */
export interface RunStore {
  /** Stores a run. If another run has its key, stores nothing and gives that one. */
  create(run: NewRun): Promise<RunRecord | undefined>;
  /** Leases runs that are due, longest due first, with all that earlier owners recorded. */
  claim(request: ClaimRequest): Promise<RunHistory[]>;
  /** Extends leases, and says of each whether it is still held. */
  renew(fences: Fence[], duration: number): Promise<boolean[]>;
  /** Gives runs up, which makes them due at once. */
  release(fences: Fence[]): Promise<void>;
  /** Records a step. False when the lease is lost. */
  checkpoint(fence: Fence, checkpoint: Checkpoint): Promise<boolean>;
  /** Ends a run. False when the lease is lost. */
  end(fence: Fence, end: RunEnd): Promise<boolean>;
  /** A run for showing: only the checkpoints marked `report` have their results. */
  read(runId: string): Promise<RunHistory | undefined>;
}
