import type { Principal } from '../values/principal.js';

/** Where a run stands. One that is waiting for a worker counts as `running`. */
export type RunStatus = 'running' | 'completed' | 'failed';

/** Why a run failed, in words that its caller may see. */
export interface RunFailure {
  /** `step_failed`, `workflow_failed`, or the code of an `EngineError`. */
  code: string;
  step?: string;
  message: string;
}

/** Why a step failed. */
export interface StepFailure {
  /** What the workflow's own code sees. */
  thrown: { name: string; message: string; code?: string | number; status?: number };
  /** What the caller sees. */
  shown: RunFailure;
}

/** A run as it is stored. Values are encoded, and times are epoch milliseconds. */
export interface RunRecord {
  id: string;
  workflow: string;
  version: number;
  principal: Principal;
  status: RunStatus;
  input: string;
  output?: string;
  failure?: RunFailure;
  createdAt: number;
  endedAt?: number;
}

/** What changes in a run when it ends. */
export interface RunEnd extends Pick<RunRecord, 'status' | 'output' | 'failure'> {
  endedAt: number;
}

/** The recorded outcome of one step. */
export interface Checkpoint {
  name: string;
  /** Its place in the order in which the run's steps completed. */
  ordinal: number;
  status: 'completed' | 'failed';
  attempts: number;
  report: boolean;
  result?: string;
  failure?: StepFailure;
  startedAt: number;
  endedAt: number;
}

/** A run with its checkpoints, in order. */
export interface RunHistory {
  run: RunRecord;
  checkpoints: Checkpoint[];
}
